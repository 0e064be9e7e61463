pcre2 = dependency('libpcre2-8')
vectorscan = dependency('libhs')

compile_rules = executable(
  'compile-rules',
  'rules/compile.c',
  'scan_pattern.c',
  dependencies: [base, sodium, pcre2, vectorscan],
)
built_in_rules = custom_target(
  'built-in-rules',
  input: [
    'rules/definitions.json',
    'rules/ai.json',
    'rules/chat.json',
    'rules/cloud.json',
    'rules/code.json',
    'rules/databases.json',
    'rules/generic.json',
    'rules/keys.json',
    'rules/monitoring.json',
    'rules/payments.json',
  ],
  output: 'built_in_rules.c',
  command: [compile_rules, '@OUTPUT@', '@INPUT@'],
)

declaration_library = static_library(
  'declaration',
  'actors.c',
  'document.c',
  'draft.c',
  'expression.c',
  'layout.c',
  'paths.c',
  'policy.c',
  'scan_pattern.c',
  'scan_rules.c',
  'schema.c',
  'trust.c',
  '../platform/login.c',
  '../platform' / platform / 'login.c',
  '../platform' / platform / 'volume.c',
  embed.process('catalog.json', '../../openapi/declaration.schema.json'),
  built_in_rules,
  dependencies: [base, sodium, pcre2],
)
declaration = declare_dependency(
  link_with: declaration_library,
  dependencies: [base, sodium, pcre2],
)
