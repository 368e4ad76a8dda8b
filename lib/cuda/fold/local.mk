libcudaprims_la_SOURCES += \
	lib/cuda/fold/columns.c \
	lib/cuda/fold/columns.h \
	lib/cuda/fold/describe.c \
	lib/cuda/fold/describe.h \
	lib/cuda/fold/fold.c \
	lib/cuda/fold/fold.h \
	lib/cuda/fold/reduce_columns.c \
	lib/cuda/fold/scan_columns.c \
	lib/cuda/fold/tiled.c \
	lib/cuda/fold/whole.c
