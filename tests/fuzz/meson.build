foreach name : ['declaration', 'envelope', 'pointers', 'request', 'scanner']
  executable(
    'fuzz-' + name,
    name + '.c',
    link_args: '-fsanitize=fuzzer',
    dependencies: server,
    build_by_default: false,
  )
endforeach
