# The programs hold the same templates, and write units of their own where these do not fit.
unit_templates = files(
  'isolation-guard.service.in',
  'isolation-guard.timer.in',
  'isolationd.service.in',
  'isolationd.socket.in',
)

locations = {}
foreach name : ['CONFIG', 'STATE', 'SOCKET']
  locations += {
    name: cc.get_define(
      'DEFAULT_' + name,
      prefix: '#include "engine/locations.h"',
      include_directories: top,
    ).strip('"'),
  }
endforeach

foreach template : unit_templates
  configure_file(
    input: template,
    output: '@BASENAME@',
    configuration: locations + {'BINDIR': get_option('prefix') / get_option('bindir')},
    install: get_option('unit_directory') != '',
    install_dir: get_option('unit_directory'),
  )
endforeach
