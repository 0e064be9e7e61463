base_library = static_library(
  'base',
  'base/account.c',
  'base/channel.c',
  'base/command.c',
  'base/failure.c',
  'base/file.c',
  'base/glob.c',
  'base/list.c',
  'base/log.c',
  'base/text.c',
  'base/thread.c',
  'platform' / platform / 'fs.c',
  'platform' / platform / 'peer.c',
  'platform' / platform / 'process.c',
  'rows.c',
  'walk.c',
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

acl = dependency('libacl')
sqlite = dependency('sqlite3')
cc.has_header('uthash.h', required: true)

engine_sources = []
engine_dependencies = [host, acl, sodium, sqlite]
cli_sources = []
cli_dependencies = []
server_sources = []
subdir('claude')
subdir('install')
subdir('run')
subdir('scan')
subdir('shared')
subdir('workspace')

engine_library = static_library(
  'engine',
  engine_sources,
  'database.c',
  'engine.c',
  'events.c',
  'guard/actors.c',
  'guard/check.c',
  'guard/guard.c',
  'guard/intrusions.c',
  'guard/listener.c',
  'guard/notice.c',
  'guard/rounds.c',
  'guard/turns.c',
  'guard/units.c',
  'guard/watches.c',
  'journal.c',
  'marks.c',
  'pass/claims.c',
  'pass/directory.c',
  'pass/explain.c',
  'pass/holdings.c',
  'pass/holdings_git.c',
  'pass/memory.c',
  'pass/pass.c',
  'pass/paths.c',
  'pass/pointers.c',
  'pass/probes.c',
  'pass/readings.c',
  'pass/readings_parse.c',
  'pass/revert.c',
  'pass/target.c',
  'pass/trail.c',
  'pass/tree.c',
  'pass/tree_files.c',
  'pass/ways.c',
  'pass/zone.c',
  'platform' / platform / 'acl_io.c',
  'platform' / platform / 'acl_shape.c',
  'platform' / platform / 'boot.c',
  'platform' / platform / 'activity.c',
  'platform' / platform / 'desktop.c',
  'platform' / platform / 'inquiry.c',
  'platform' / platform / 'probe.c',
  'platform' / platform / 'watch.c',
  'steps.c',
  'worker/worker.c',
  dependencies: engine_dependencies,
)
engine = declare_dependency(link_with: engine_library, dependencies: engine_dependencies)
