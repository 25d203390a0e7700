datadir = get_option('datadir')
mandir = get_option('mandir')

install_symlink('cordon-prefix', pointing_to: 'cordon', install_dir: get_option('bindir'))
# Not in /etc/apparmor.d, since AppArmor before version 4 cannot read it. See packaging/postinst.
install_data('packaging/apparmor', rename: 'apparmor/cordon', install_dir: datadir / 'cordon')

# The manual keeps the checkout's layout, so that its links hold.
docdir = datadir / 'doc/cordon'
install_data('../README.md', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_data('panel.svg', install_dir: docdir / 'assets')
install_data('../LICENSE', rename: 'copyright', install_dir: docdir)

# What lists options or keys takes them from the program itself.
if meson.is_cross_build()
  warning('A cross build cannot run cordon, so it has no man pages, completions or schema.')
  subdir_done()
endif
filled = custom_target(
  'templates',
  command: [find_program('fill.py'), cordon, '@OUTDIR@', '@INPUT@'],
  input: [
    'completions/cordon.bash.in',
    'completions/_cordon.in',
    'completions/cordon.fish.in',
    'man/cordon-settings.5.scd.in',
  ],
  output: ['cordon.bash', '_cordon', 'cordon.fish', 'cordon-settings.5.scd'],
  install: true,
  install_dir: [
    datadir / 'bash-completion/completions',
    datadir / 'zsh/site-functions',
    datadir / 'fish/vendor_completions.d',
    false,
  ],
)

custom_target(
  output: 'settings.schema.json',
  command: [cordon, 'config', 'schema'],
  capture: true,
  install: true,
  install_dir: datadir / 'cordon',
)

foreach page, source : {'cordon.1': 'man/cordon.1.scd', 'cordon-settings.5': filled[3]}
  custom_target(
    output: page,
    input: source,
    command: find_program('scdoc'),
    feed: true,
    capture: true,
    install: true,
    install_dir: mandir / 'man' + page.split('.')[1],
  )
endforeach
