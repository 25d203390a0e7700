# Each NAME.c here is one cmocka program. tests/e2e/test_units.py runs them all.
units = [
  'dns_answers',
  'document',
  'forbidden_addresses',
  'globs',
  'host_entries',
  'http_messages',
  'injection',
  'key_presses',
  'masks',
  'prompt_expiry',
  'remembered_walks',
  'shell_lines',
  'socks_requests',
  'stamps',
  'streams',
  'targets',
  'terminal_output',
  'tls_hellos',
]

foreach name : units
  test(
    name,
    executable(
      name,
      name + '.c',
      dependencies: [tui, cmocka],
      implicit_include_directories: false,
      override_options: ['werror=false'],
    ),
  )
endforeach
