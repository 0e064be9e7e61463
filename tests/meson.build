check = dependency('check', required: false)
if check.found()
  subdir('unit')
endif
if platform == 'linux'
  executable('floor', 'bench/floor.c', dependencies: [base, microhttpd], build_by_default: false)
  # It has an allocator of its own, as the sanitizers do.
  executable(
    'torture',
    'torture/faults.c',
    'torture/torture.c',
    dependencies: server,
    build_by_default: get_option('werror') and get_option('b_sanitize') == 'none',
  )
endif
subdir('fuzz')
