# Cordon itself, but for what its worker does once it is confined. tests/e2e/test_worker.py runs it.
executable(
  'cordon',
  '../../tui/main.c',
  'worker.c',
  dependencies: tui,
  link_args: '-Wl,--wrap=proxy_serve',
  implicit_include_directories: false,
  override_options: ['werror=false'],
)
