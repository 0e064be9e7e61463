suites += [
  ['attest-key', files('key.c'), [attest]],
  ['attest-verify', files('verify.c'), [attest]],
]
