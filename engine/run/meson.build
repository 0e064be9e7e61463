session_source = files('../platform' / platform / 'session.c')
if platform == 'darwin'
  view_sources = files('../platform/darwin/view_profile.c')
else
  mount_table_source = files('../platform/linux/mount_table.c')
  view_sources = mount_table_source + files('../platform/linux/view_watch.c')
endif

engine_sources += session_source + view_sources + files(
  '../platform' / platform / 'view.c',
  '../platform/view_target.c',
  'environment.c',
  'job.c',
  'keeper.c',
  'launcher.c',
  'order.c',
  'record.c',
)
cli_sources += session_source + files(
  '../../cli/commands/run.c',
  '../../cli/commands/run_output.c',
  '../../cli/commands/run_relay.c',
  '../../cli/commands/run_terminal.c',
)
server_sources += files('../../server/routes/run.c')
