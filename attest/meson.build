attest_libraries = both_libraries(
  'isolation-attest',
  'envelope.c',
  'key.c',
  'rotation.c',
  'statement.c',
  'verify.c',
  include_directories: top,
  dependencies: [jansson, sodium],
  version: meson.project_version(),
  soversion: '0.1', # its structures are public, and may change with each minor version
  install: true,
)
# The programs carry their own copy, and so run from any prefix.
attest = declare_dependency(
  link_with: attest_libraries.get_static_lib(),
  include_directories: top,
  dependencies: [jansson, sodium],
)

install_headers(
  'envelope.h',
  'key.h',
  'rotation.h',
  'statement.h',
  'verify.h',
  subdir: 'isolation/attest',
)
import('pkgconfig').generate(
  attest_libraries.get_shared_lib(),
  description: 'Verifies the signed reports of Isolation',
  requires: jansson,
  subdirs: 'isolation',
)
install_subdir('kit', install_dir: get_option('datadir') / meson.project_name())
