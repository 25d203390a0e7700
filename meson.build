project(
  'cordon',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: [
    'c_std=gnu11',
    'buildtype=debugoptimized',
    'warning_level=2',
    'b_pie=true',
  ],
)

cc = meson.get_compiler('c')
is_glibc = cc.has_header('gnu/libc-version.h')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCORDON_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    is_glibc ? '-Wconversion' : [], # musl's ioctl() and sendmsg() take other types
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat=2',
    '-Wno-format-nonliteral',
    '-Wno-missing-field-initializers',
    '-Wvla',
    '-Werror=implicit-function-declaration',
    '-fstack-protector-strong',
    '-fstack-clash-protection',
    '-fcf-protection',
  ),
  language: 'c',
)
if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
# Going on after a failed check leaves paths with null pointers, which gcc then warns about.
if get_option('b_sanitize') != 'none'
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
endif
add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

lacking = []
foreach name, header : {'close_range': 'unistd.h', 'mount_setattr': 'sys/mount.h', 'renameat2': 'stdio.h'}
  if not cc.has_header_symbol(header, name, args: '-D_GNU_SOURCE')
    lacking += '-DLACKS_' + name
  endif
endforeach
if not cc.has_member('struct statx', 'stx_mnt_id', prefix: '#include <sys/stat.h>', args: '-D_GNU_SOURCE')
  lacking += '-DLACKS_statx'
endif
if lacking.length() > 0 or not is_glibc
  add_project_arguments(lacking, '-include', 'platform/compat.h', language: 'c')
  # Libraries of their own before glibc 2.34. musl gives a thread 128 KiB, unless this says more.
  add_project_link_arguments('-pthread', '-ldl', '-Wl,-z,stack-size=8388608', language: 'c')
endif

root = include_directories('.')

# Only the headers of these: the runs that need them load them (platform/base/lazy.h).
openssl = dependency('openssl', version: '>= 3.0').partial_dependency(compile_args: true)
nghttp2 = dependency('libnghttp2').partial_dependency(compile_args: true)
pcre2 = dependency('libpcre2-8').partial_dependency(compile_args: true)
psl = dependency('libpsl').partial_dependency(compile_args: true)
curses = dependency('ncursesw').partial_dependency(compile_args: true)
vterm = dependency('vterm').partial_dependency(compile_args: true)

libuv = dependency('libuv')
cjson = dependency('libcjson', include_type: 'system')


subdir('platform')
subdir('proxy')
subdir('assets/profiles')
subdir('engine')
subdir('tui')

cordon = executable('cordon', 'tui/main.c', dependencies: tui, install: true)

subdir('assets')

cmocka = dependency('cmocka', required: false)
if cmocka.found()
  subdir('tests/unit')
  subdir('tests/hostile')
endif
if get_option('fuzz')
  subdir('tests/fuzz')
endif
