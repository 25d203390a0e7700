# Each NAME.c here is one cmocka program. tests/e2e/test_units.py runs them all.
units = [
  'document',
  'globs',
  'injection',
  'masks',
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
