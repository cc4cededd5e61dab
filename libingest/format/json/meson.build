sources += files('cut.c', 'depth.c', 'envelope.c', 'faults.c', 'index.c', 'keys.c', 'parser.c', 'slice.c', 'syntax.c')
