engine_sources += files('unbuilt.c')
cli_sources += files('../../cli/commands/run.c')
server_sources += files('../../server/routes/run.c')
