suites += [
  ['text', files('text.c'), base],
  ['glob', files('glob.c'), base],
  ['walk', files('walk.c'), base],
  ['marks', files('marks.c'), engine],
]
if platform == 'linux'
  failing_malloc = declare_dependency(link_args: '-Wl,--wrap=malloc')
  suites += [
    ['posix-acl', files('posix_acl.c'), engine],
    ['json-text', files('json_text.c'), [base, failing_malloc]],
  ]
endif
