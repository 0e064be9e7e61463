suites += [
  ['attest-key', files('key.c'), [attest]],
  ['attest-rotation', files('rotation.c'), [attest]],
  ['attest-verify', files('verify.c'), [attest]],
]
