microhttpd = dependency('libmicrohttpd', version: '>=0.9.71')

executable(
  'isolationd',
  'http.c',
  'main.c',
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
  install: true,
)
