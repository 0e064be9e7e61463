subdir('dashboard')

isolation_program = executable(
  'isolation',
  'arguments.c',
  'commands.c',
  'commands/apply.c',
  'commands/explain.c',
  'commands/guard.c',
  'commands/init.c',
  'commands/key.c',
  'commands/log.c',
  'commands/status.c',
  'commands/verify.c',
  'commands/witness.c',
  'expectation.c',
  'fields.c',
  'help.c',
  'host_key.c',
  'http.c',
  'main.c',
  'output.c',
  'progress.c',
  'report.c',
  'service.c',
  'table.c',
  'verdict.c',
  cli_sources,
  dependencies: [base, declaration, attest, cli_dependencies],
  install: true,
)

install_data(
  'completion/isolation.bash',
  rename: 'isolation',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
# Debian's zsh looks in site-functions only under /usr/local.
install_data(
  'completion/_isolation',
  install_dir: get_option('datadir') / 'zsh'
  / (get_option('prefix') == '/usr' ? 'vendor-completions' : 'site-functions'),
)
