microhttpd = dependency('libmicrohttpd', version: '>=0.9.71')

server_library = static_library(
  'server',
  'http.c',
  'quota.c',
  'request.c',
  'routes.c',
  'routes/boundary.c',
  'routes/guard.c',
  'routes/key.c',
  'routes/metrics.c',
  'routes/status.c',
  'sequence.c',
  'signer.c',
  'socket.c',
  server_sources,
  embed.process('../openapi/openapi.json'),
  dependencies: [engine, attest, microhttpd],
)
server = declare_dependency(link_with: server_library, dependencies: [engine, attest, microhttpd])

executable('isolationd', 'main.c', dependencies: server, install: true)
