if platform == 'darwin'
  manager_sources = files('../platform/darwin/launchd.c', '../platform/darwin/plist.c')
else
  manager_sources = files('../platform/linux/systemd.c', '../platform/linux/unit_text.c')
  engine_sources += files('shut.c')
endif

manager_library = static_library(
  'manager',
  'work.c',
  manager_sources,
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
  'step.c',
)
cli_dependencies += manager
cli_sources += files('../../cli/commands/install.c', '../../cli/commands/install_service.c')
server_sources += files(
  '../../server/keyring.c',
  '../../server/watchdog.c',
  '../platform' / platform / 'supervisor.c',
)
