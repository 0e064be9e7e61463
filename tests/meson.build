check = dependency('check', required: false)
if check.found()
  subdir('unit')
endif
if platform == 'linux'
  executable('floor', 'bench/floor.c', dependencies: [base, microhttpd], build_by_default: false)
endif
