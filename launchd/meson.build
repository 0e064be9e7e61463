# The programs hold these, and `guard install` fills them in.
unit_templates = files('local.isolation.daemon.plist.in', 'local.isolation.guard.plist.in')
