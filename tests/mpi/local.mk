EXTRA_DIST += tests/mpi/example.sh tests/mpi/leaks.supp tests/mpi/start.sh

if HAVE_MPI
check_PROGRAMS += tests/mpi/ranks tests/mpi/small_blocks tests/mpi/residual
mpi_test_sources = tests/mpi/failures.c tests/mpi/floats.c tests/mpi/gpu.c tests/mpi/main.c \
	tests/mpi/ranks.h tests/mpi/results.c

tests_mpi_ranks_SOURCES = $(mpi_test_sources)
tests_mpi_ranks_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
tests_mpi_ranks_LDADD = libcudaprims-mpi.la $(test_libraries) $(MPI_LIBS)

# The same tests, on a build that treats 1,000 bytes as it does the 2 GB that an int can count.
tests_mpi_small_blocks_SOURCES = $(mpi_test_sources) $(mpi_sources)
tests_mpi_small_blocks_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS) -DCP_MPI_BLOCK_BYTES=1000
tests_mpi_small_blocks_LDADD = $(test_libraries) $(MPI_LIBS)

tests_mpi_residual_SOURCES = examples/residual.c
tests_mpi_residual_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
tests_mpi_residual_LDADD = libcudaprims-mpi.la libcudaprims.la $(MPI_LIBS)

# tests/mpi/N-PROGRAM starts the program on N ranks; the rules of tests/local.mk choose the back end.
mpi_starters = tests/mpi/1-ranks tests/mpi/2-ranks tests/mpi/3-ranks tests/mpi/4-ranks tests/mpi/3-small_blocks
mpi_runs = $(mpi_starters:=-host.sh) $(mpi_starters:=-emulator.sh) tests/mpi/4-ranks-gpu.sh
TESTS += $(mpi_runs) tests/mpi/example.sh
CLEANFILES += $(mpi_starters) $(mpi_runs)
AM_TESTS_ENVIRONMENT += export MPIRUN='$(MPIRUN)';

$(mpi_starters): tests/mpi/ranks tests/mpi/small_blocks
	$(call write_script,'exec $(srcdir)/tests/mpi/start.sh $(subst -, tests/mpi/,$(@F)) "$$@"')
endif
