project(
  'libingest',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  # c2x is C23, by the only name that Meson knows before 1.4.
  default_options: ['c_std=c2x', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
if not cc.version().version_compare(cc.get_id() == 'clang' ? '>=22' : '>=16')
  error('libingest needs GCC 16 or Clang 22, and this is @0@ @1@. Name another compiler in CC.'.format(
    cc.get_id(),
    cc.version(),
  ))
endif
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wvla', language: 'c')

cjson = dependency('libcjson')
threads = dependency('threads')
libcurl = dependency('libcurl', required: get_option('curl'))
libpq = dependency('libpq', required: get_option('postgres'))
expat = dependency('expat', required: libcurl.found())

public_include = include_directories('include')
install_subdir('include/ingest', install_dir: get_option('includedir'))

subdir('libingest')
subdir('cli')
if not meson.is_subproject()
  subdir('examples')
  subdir('tests')
endif
