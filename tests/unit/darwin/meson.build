# The pure part of the macOS code, on any system.
utf8proc = dependency('libutf8proc', required: false)
darwin_model = declare_dependency(
  compile_args: '-DPLATFORM_DARWIN',
  dependencies: [base, utf8proc],
)
darwin_code = meson.project_source_root() / 'engine/platform/darwin'

suites += [
  [
    'darwin-acl',
    files('acl.c', 'kernel.c', darwin_code / 'acl_shape.c', darwin_code / 'acl_words.c'),
    darwin_model,
  ],
  [
    'darwin-texts',
    [
      files('texts.c', darwin_code / 'plist.c', darwin_code / 'view_profile.c'),
      embed.process('../../../launchd/local.isolation.daemon.plist.in'),
    ],
    darwin_model,
  ],
  [
    'darwin-names',
    files('names.c', '../../../engine/base/glob.c', darwin_code / 'name.c'),
    darwin_model,
  ],
]
