declaration_library = static_library(
  'declaration',
  'actors.c',
  'document.c',
  'draft.c',
  'expression.c',
  'layout.c',
  'paths.c',
  'policy.c',
  'schema.c',
  'trust.c',
  '../platform' / platform / 'login.c',
  '../platform' / platform / 'volume.c',
  embed.process('catalog.json', '../../openapi/declaration.schema.json'),
  dependencies: [base, sodium],
)
declaration = declare_dependency(link_with: declaration_library, dependencies: [base, sodium])
