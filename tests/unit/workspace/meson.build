suites += [['lanes', files('lanes.c'), engine]]
