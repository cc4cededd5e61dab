foreach name, helpers : {'convert': [], 'exact': [], 'memory': 'load.c', 'model': 'load.c'}
  program = executable(
    'test-schema-' + name,
    [name + '.c', helpers],
    dependencies: [test_support_dep, name == 'memory' ? failing_allocations_dep : []],
  )
  test('schema-' + name, program, timeout: 300)
endforeach
