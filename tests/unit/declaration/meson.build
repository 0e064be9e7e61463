suites += [
  ['document', files('document.c'), declaration],
  ['policy', files('policy.c'), declaration],
  ['host-rules', files('rules.c'), host],
]
