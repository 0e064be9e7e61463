install_subdir(
  '.',
  install_dir: get_option('datadir') / 'doc/isolation',
  exclude_directories: 'man',
  exclude_files: ['alerts_test.yml', 'meson.build'],
)

scdoc = find_program('scdoc', required: false)
if scdoc.found()
  commands_page = custom_target(
    output: 'isolation.1.scd',
    command: [find_program('man/isolation.1.sh'), isolation_program],
    capture: true,
  )
  foreach page : [['isolation', '1', commands_page], ['isolationd', '8', 'man/isolationd.8.scd']]
    custom_target(
      input: page[2],
      output: '@0@.@1@'.format(page[0], page[1]),
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page[1],
    )
  endforeach
endif
