base_library = static_library(
  'base',
  'base/account.c',
  'base/command.c',
  'base/failure.c',
  'base/file.c',
  'base/glob.c',
  'base/list.c',
  'base/log.c',
  'base/text.c',
  'platform' / platform / 'process.c',
  'rows.c',
  include_directories: top,
  dependencies: [jansson, threads],
)
base = declare_dependency(
  link_with: base_library,
  include_directories: top,
  dependencies: [jansson, threads],
)

subdir('declaration')
subdir('host')
