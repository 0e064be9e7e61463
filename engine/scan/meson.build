vectorscan_major = vectorscan.version().split('.')[0]
# dyld does not search Homebrew's directories.
vectorscan_library = 'libhs.so.@0@'
if platform == 'darwin'
  vectorscan_library = vectorscan.get_variable(pkgconfig: 'libdir') / 'libhs.@0@.dylib'
endif
scan_dependencies = [
  declaration,
  vectorscan.partial_dependency(compile_args: true, includes: true),
  cc.find_library('hs_runtime', dirs: vectorscan.get_variable(pkgconfig: 'libdir')),
  cc.find_library('dl', required: false),
  cc.find_library('m', required: false),
]
scan_library = static_library(
  'scan',
  'filter.c',
  'manifest.c',
  'matcher.c',
  'scanner.c',
  'source.c',
  'survey.c',
  'survey_order.c',
  'survey_tree.c',
  'value.c',
  c_args: '-DVECTORSCAN_LIBRARY="@0@"'.format(vectorscan_library.format(vectorscan_major)),
  dependencies: scan_dependencies,
)
scan = declare_dependency(link_with: scan_library, dependencies: scan_dependencies)

engine_sources += files('content.c', 'errand.c', '../platform' / platform / 'reader.c')
engine_dependencies += scan
cli_sources += files(
  '../../cli/commands/scan.c',
  '../../cli/commands/scan_print.c',
  '../../cli/commands/scan_sarif.c',
  '../../cli/commands/scan_staged.c',
)
cli_dependencies += scan
server_sources += files('../../server/routes/scan.c')
