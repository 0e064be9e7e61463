attest_library = static_library(
  'isolation-attest',
  'envelope.c',
  'key.c',
  'statement.c',
  'verify.c',
  include_directories: top,
  dependencies: [jansson, sodium],
)
attest = declare_dependency(
  link_with: attest_library,
  include_directories: top,
  dependencies: [jansson, sodium],
)
