executable('parquet-copy', 'copy.c', dependencies: libingest_private_dep)

foreach name : ['compress', 'dictionary', 'memory', 'records', 'rows']
  program = executable(
    'test-parquet-' + name,
    name + '.c',
    dependencies: [test_support_dep, name == 'memory' ? failing_allocations_dep : []],
  )
  test('parquet-' + name, program, timeout: 300)
endforeach
