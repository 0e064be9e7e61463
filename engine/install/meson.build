engine_sources += files('unbuilt.c')
cli_sources += files('../../cli/commands/install.c')
