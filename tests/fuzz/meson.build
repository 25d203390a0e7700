# Each NAME.c here is one libFuzzer target, with its first inputs in seeds/NAME. See ./run.
foreach name : [
  'dns',
  'document',
  'gate',
  'glob',
  'hello',
  'hosts',
  'http',
  'http2',
  'index',
  'monitor',
  'proxy',
  'requests',
  'session',
  'settings',
  'shell',
  'sigv4',
  'socks',
]
  executable(
    name,
    name == 'http2' ? ['http2.c', 'proxy.c'] : name + '.c',
    dependencies: engine,
    link_args: '-fsanitize=fuzzer',
    implicit_include_directories: false,
  )
endforeach
