session_source = files('../platform' / platform / 'session.c')
mount_table_source = files('../platform' / platform / 'mount_table.c')

engine_sources += session_source + mount_table_source + files(
  '../platform' / platform / 'view.c',
  '../platform' / platform / 'view_watch.c',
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
