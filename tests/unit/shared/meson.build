suites += [['jj-view', files('view.c'), engine]]
if platform == 'linux'
  suites += [['surface-acl', files('surface_acl.c'), engine]]
endif
