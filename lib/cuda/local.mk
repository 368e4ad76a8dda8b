if HAVE_CUDA
libcudaprims_la_SOURCES += \
	lib/common/fault_slot.h \
	lib/cuda/call.h \
	lib/cuda/capture.c \
	lib/cuda/context.c \
	lib/cuda/create.c \
	lib/cuda/driver.c \
	lib/cuda/driver.h \
	lib/cuda/faults.c \
	lib/cuda/fold/describe.c \
	lib/cuda/fold/describe.h \
	lib/cuda/fold/fold.h \
	lib/cuda/fold/tiled.c \
	lib/cuda/fold/whole.c \
	lib/cuda/handle.h \
	lib/cuda/images.c \
	lib/cuda/launch.c \
	lib/cuda/memory.c \
	lib/cuda/reach.c \
	lib/cuda/regions.c \
	lib/cuda/run.c \
	lib/cuda/sort/launch.c \
	lib/cuda/sort/plan.c \
	lib/cuda/sort/plan.h \
	lib/cuda/sort/route.h \
	lib/cuda/sort/schedule.c \
	lib/cuda/sort/tuning.h \
	lib/cuda/sort/workspace.c \
	lib/cuda/stream.c \
	lib/cuda/tasks.c
endif
