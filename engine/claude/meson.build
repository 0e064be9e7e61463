claude_settings_source = files('settings.c')

engine_sources += claude_settings_source + files(
  '../platform' / platform / 'plain.c',
  'agent.c',
  'agent_links.c',
  'agent_settings.c',
  'editor.c',
  'managed.c',
  'place.c',
  'wanted.c',
)
