manager_library = static_library(
  'manager',
  'work.c',
  '../platform' / platform / 'systemd.c',
  '../platform' / platform / 'unit_text.c',
  '../platform' / platform / 'units.c',
  embed.process(unit_templates),
  dependencies: declaration,
)
manager = declare_dependency(link_with: manager_library, dependencies: declaration)

engine_dependencies += manager
engine_sources += files(
  '../platform' / platform / 'retirement.c',
  'purge.c',
  'remove.c',
  'shut.c',
  'step.c',
)
cli_dependencies += manager
cli_sources += files('../../cli/commands/install.c', '../../cli/commands/install_service.c')
server_sources += files(
  '../../server/keyring.c',
  '../../server/watchdog.c',
  '../platform' / platform / 'supervisor.c',
)
