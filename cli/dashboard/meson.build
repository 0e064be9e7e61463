cli_sources += files(
  '../commands/dashboard.c',
  'browser.c',
  'lobby.c',
  'microhttpd.c',
  'page.c',
  'relay.c',
  'web.c',
)
cli_sources += embed.process('layout.html', 'style.css', 'view.js', 'chart.js', 'poll.js')

if platform == 'darwin'
  # dyld does not search Homebrew's directories.
  dashboard_names = [
    '-DBROWSER_OPENER="open"',
    '-DMICROHTTPD_LIBRARY="@0@/libmicrohttpd.12.dylib"'.format(
      dependency('libmicrohttpd').get_variable(pkgconfig: 'libdir'),
    ),
  ]
else
  dashboard_names = ['-DBROWSER_OPENER="xdg-open"', '-DMICROHTTPD_LIBRARY="libmicrohttpd.so.12"']
endif

cli_dependencies += [
  # Only its header: microhttpd.h here says why.
  dependency('libmicrohttpd').partial_dependency(compile_args: true, includes: true),
  cc.find_library('dl', required: false),
  declare_dependency(compile_args: dashboard_names),
]
