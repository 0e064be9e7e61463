host_library = static_library(
  'host',
  'check.c',
  'grants.c',
  'provision.c',
  'rules.c',
  'sudo.c',
  '../platform' / platform / 'host.c',
  dependencies: declaration,
)
host = declare_dependency(link_with: host_library, dependencies: declaration)
