engine_sources += files('unbuilt.c')
cli_sources += files('../../cli/commands/scan.c')
server_sources += files('../../server/routes/scan.c')
