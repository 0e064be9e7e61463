suites += [
  ['claude-settings', [files('settings.c'), claude_settings_source], [base]],
]
if platform == 'linux'
  suites += [['run-mount-table', [files('mount_table.c'), mount_table_source], [base]]]
endif
