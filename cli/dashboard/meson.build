cli_sources += files('../commands/dashboard.c')
