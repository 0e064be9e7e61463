# Each folder lists its own suites as [name, sources, dependencies].
suites = []
subdir('attest')
subdir('darwin')
subdir('declaration')
subdir('engine')
subdir('run')
subdir('scan')
if platform == 'linux'
  subdir('shared')
endif
subdir('workspace')

foreach suite : suites
  test(
    suite[0],
    executable(
      'test-' + suite[0],
      suite[1],
      'main.c',
      c_args: ['-Wno-conversion', '-Wno-format-extra-args'],
      include_directories: top,
      dependencies: [check, suite[2]],
      build_by_default: false,
    ),
  )
endforeach
