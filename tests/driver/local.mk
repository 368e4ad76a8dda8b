if HAVE_CUDA
# Tests of what surrounds the calls, written against the driver API.
check_LTLIBRARIES += tests/driver/libsamples.la
tests_driver_libsamples_la_SOURCES = \
	tests/driver/api.c \
	tests/driver/api.h \
	tests/driver/own_contexts.c \
	tests/driver/own_contexts.h \
	tests/driver/samples.c \
	tests/driver/samples.h
driver_test_libraries = tests/driver/libsamples.la $(test_libraries)

driver_tests = tests/driver/contexts tests/driver/graphs tests/driver/group_routes tests/driver/pointers \
	tests/driver/rare_paths tests/driver/resets tests/driver/routes tests/driver/sort_routes tests/driver/streams \
	tests/driver/topk_routes tests/driver/wrap_around
gpu_test_programs = $(driver_tests) tests/device/gpu
emulator_only_tests = tests/driver/devices tests/driver/failures tests/driver/occupancy tests/driver/small_gpus \
	tests/driver/sort_plans
driver_runs = $(driver_tests:=-gpu.sh) $(driver_tests:=-emulator.sh) $(emulator_only_tests:=-emulator.sh)
check_PROGRAMS += $(driver_tests) $(emulator_only_tests) tests/driver/no_driver
TESTS += $(driver_runs) tests/driver/no_driver
CLEANFILES += $(driver_runs)

tests_driver_contexts_LDADD = $(driver_test_libraries)
tests_driver_devices_LDADD = $(driver_test_libraries)
tests_driver_failures_LDADD = $(driver_test_libraries)
tests_driver_graphs_LDADD = $(driver_test_libraries)
tests_driver_group_routes_LDADD = $(driver_test_libraries)
tests_driver_no_driver_LDADD = $(driver_test_libraries)
tests_driver_occupancy_SOURCES = \
	tests/driver/bulk_calls.c \
	tests/driver/bulk_calls.h \
	tests/driver/occupancy.c \
	tests/driver/resources.c \
	tests/driver/resources.h
tests_driver_occupancy_LDADD = $(driver_test_libraries)
tests_driver_pointers_LDADD = $(driver_test_libraries)
tests_driver_rare_paths_LDADD = $(driver_test_libraries)
tests_driver_resets_LDADD = $(driver_test_libraries)
tests_driver_routes_LDADD = $(driver_test_libraries)
tests_driver_small_gpus_LDADD = $(driver_test_libraries)
tests_driver_sort_plans_LDADD = $(driver_test_libraries)
tests_driver_sort_routes_LDADD = $(driver_test_libraries)
tests_driver_streams_LDADD = $(driver_test_libraries)
tests_driver_topk_routes_LDADD = $(driver_test_libraries)
tests_driver_wrap_around_LDADD = $(driver_test_libraries)
endif
