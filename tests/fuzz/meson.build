foreach name : ['declaration', 'envelope', 'pointers', 'request', 'run', 'scanner']
  executable(
    'fuzz-' + name,
    name + '.c',
    link_args: '-fsanitize=fuzzer',
    dependencies: server,
    build_by_default: false,
  )
endforeach
