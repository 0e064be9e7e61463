# What the system's own code needs besides a file for each header in platform/.
if platform == 'darwin'
  base_extras = files(
    'platform/darwin/name.c',
    'platform/darwin/pin.c',
    'platform/darwin/processes.c',
    'platform/darwin/tool.c',
  )
  engine_extras = files(
    'platform/darwin/acl_words.c',
    'platform/darwin/fsevents.c',
    'platform/darwin/principal.c',
  )
  base_dependencies = [jansson, threads, dependency('libutf8proc')]
  acl = []
else
  base_extras = []
  engine_extras = []
  base_dependencies = [jansson, threads]
  acl = dependency('libacl')
endif

base_library = static_library(
  'base',
  base_extras,
  'base/account.c',
  'base/channel.c',
  'base/command.c',
  'base/command_run.c',
  'base/failure.c',
  'base/file.c',
  'base/glob.c',
  'base/json_text.c',
  'base/list.c',
  'base/log.c',
  'base/protobuf.c',
  'base/text.c',
  'base/thread.c',
  'platform' / platform / 'fs.c',
  'platform' / platform / 'peer.c',
  'platform' / platform / 'posix.c',
  'platform' / platform / 'process.c',
  'rows.c',
  'walk.c',
  include_directories: top,
  dependencies: base_dependencies,
)
base = declare_dependency(
  link_with: base_library,
  include_directories: top,
  dependencies: base_dependencies,
)

subdir('declaration')
subdir('host')

sqlite = dependency('sqlite3')
if platform == 'linux'
  cc.has_header('uthash.h', required: true)
endif

engine_sources = engine_extras
engine_dependencies = [host, acl, sodium, sqlite]
cli_sources = []
cli_dependencies = []
server_sources = []
subdir('claude')
subdir('install')
subdir('run')
subdir('scan')
if platform == 'darwin'
  engine_sources += files('platform/darwin/no_sharing.c')
else
  subdir('shared')
endif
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
  'pass/target_change.c',
  'pass/target_report.c',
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
