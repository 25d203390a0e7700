tui = declare_dependency(
  dependencies: [engine, curses],
  link_with: static_library(
    'tui',
    files(
      'cli/check.c',
      'cli/config.c',
      'cli/connect.c',
      'cli/doctor.c',
      'cli/learn.c',
      'cli/log.c',
      'cli/options.c',
      'cli/output.c',
      'cli/pending.c',
      'cli/run.c',
      'cli/self.c',
      'cli/srt.c',
      'cli/trust.c',
    ),
    dependencies: [engine, curses, vterm],
    implicit_include_directories: false,
  ),
)
