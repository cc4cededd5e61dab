# libarchive, libcurl and libpq give only their headers; see base/library.h.
library_deps = [
  cjson,
  threads,
  cc.find_library('csv', has_headers: 'csv.h'),
  cc.find_library('m'),
  dependency('dl'),
  dependency('libarchive'),
  dependency('libcrypto'),
  dependency('libisal'),
  dependency('libpcre2-8'),
  dependency('libutf8proc'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('snappy'),
  dependency('sqlite3'),
  libpq,
]
if libcurl.found()
  library_deps += [libcurl, expat]
endif

library_args = [
  '-DIG_VERSION="@0@"'.format(meson.project_version()),
  '-DIG_HAVE_CURL=@0@'.format(libcurl.found().to_int()),
  '-DIG_HAVE_POSTGRES=@0@'.format(libpq.found().to_int()),
]
private_include = include_directories('.')

sources = []
foreach part : [
  'audit',
  'base',
  'config',
  'database',
  'engine',
  'format',
  'parquet',
  'report',
  'route',
  'schema',
  'sink',
  'storage',
  'store',
]
  subdir(part)
endforeach

libingest = both_libraries(
  'ingest',
  sources,
  c_args: library_args,
  include_directories: [public_include, private_include],
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

libingest_dep = declare_dependency(include_directories: public_include, link_with: libingest)
meson.override_dependency('libingest', libingest_dep)

# The public headers on the static library: programs that run from wherever they are put.
libingest_static_dep = declare_dependency(
  include_directories: public_include,
  link_with: libingest.get_static_lib(),
)

# The private headers too, for unit tests.
libingest_private_dep = declare_dependency(
  compile_args: library_args,
  include_directories: private_include,
  dependencies: [libingest_static_dep, library_deps],
)

import('pkgconfig').generate(
  libingest,
  name: 'libingest',
  filebase: 'libingest',
  description: 'Loads the files of an inbox into Delta Lake and other tables, exactly once',
)

subdir('conformance')
