engine_sources += files('unbuilt.c')
cli_sources += files('../../cli/commands/workspace.c')
server_sources += files('../../server/routes/workspaces.c')
