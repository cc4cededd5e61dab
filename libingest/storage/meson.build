sources += files(
  'local/folders.c',
  'local/list.c',
  'local/local.c',
  'local/move.c',
  'local/move_folder.c',
  'local/read.c',
  'local/rename.c',
  'local/sync.c',
  'local/watch.c',
  'local/write.c',
  'local/write_back.c',
)

if libcurl.found()
  sources += files(
    'azure/account.c',
    'azure/azure.c',
    'azure/sign.c',
    'azure/token.c',
    'remote/call.c',
    'remote/http.c',
    'remote/list.c',
    'remote/move.c',
    'remote/probe.c',
    'remote/read.c',
    'remote/remote.c',
    'remote/write.c',
    'remote/xml.c',
    's3/s3.c',
    's3/sign.c',
  )
else
  sources += files('remote/absent.c')
endif
