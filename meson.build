project(
  'isolation',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61.0',
  default_options: [
    'c_std=c11',
    'warning_level=2',
    'buildtype=debugoptimized',
    'b_pie=true',
  ],
)

cc = meson.get_compiler('c')
platform = host_machine.system()

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_DARWIN_C_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DISOLATION_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
    '-fstack-clash-protection',
    '-fstack-protector-strong',
  ),
  language: 'c',
)
if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
add_project_link_arguments(
  cc.get_supported_link_arguments('-Wl,-z,relro', '-Wl,-z,now'),
  language: 'c',
)

top = include_directories('.')
if platform == 'darwin'
  # Homebrew's uthash has no pkg-config file. Its libraries all lie under one prefix.
  homebrew = dependency('jansson').get_variable(pkgconfig: 'libdir').split('/Cellar/')[0]
  add_project_arguments('-idirafter', homebrew / 'include', language: 'c')
endif
jansson = dependency('jansson')
sodium = dependency('libsodium')
threads = dependency('threads')

# embed.process('a.json') defines `const char embedded_a[]`, so the programs need no data files.
embed = generator(
  find_program('engine/base/embed.sh'),
  output: '@BASENAME@_embedded.c',
  arguments: ['@BASENAME@', '@INPUT@', '@OUTPUT@'],
)

subdir('attest')
subdir(platform == 'darwin' ? 'launchd' : 'systemd')
subdir('engine')
subdir('server')
subdir('cli')
subdir('docs')
subdir('tests')

install_data(
  'openapi/declaration.schema.json',
  'openapi/openapi.json',
  'openapi/report.schema.json',
)
