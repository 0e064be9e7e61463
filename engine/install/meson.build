engine_sources += files('unbuilt.c')
