suites += [['scanner', files('scanner.c'), engine]]
