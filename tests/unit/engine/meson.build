suites += [
  ['text', files('text.c'), base],
  ['glob', files('glob.c'), base],
  ['walk', files('walk.c'), base],
  ['marks', files('marks.c'), engine],
]
if platform == 'linux'
  suites += [['posix-acl', files('posix_acl.c'), engine]]
endif
