# CP_MPI: sets MPI_CFLAGS, MPI_LIBS, MPIRUN and the conditional HAVE_MPI.
AC_DEFUN([CP_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi], [require libcudaprims-mpi @<:@default: build it if MPI is found@:>@])],
    [], [with_mpi=check])
AC_ARG_VAR([MPIRUN], [program that starts the MPI tests])
cp_have_mpi=no
AS_IF([test "$with_mpi" != no], [
    for MPI_MODULE in mpi-c ompi-c mpich; do
        PKG_CHECK_EXISTS([$MPI_MODULE], [break])
    done
    PKG_CHECK_MODULES([MPI], [$MPI_MODULE], [cp_have_mpi=yes], [:])
    AC_PATH_PROGS([MPIRUN], [mpirun mpiexec])
    AS_IF([test "$with_mpi" != check && test $cp_have_mpi = no],
        [AC_MSG_ERROR([MPI was asked for, but pkg-config does not know it; set MPI_CFLAGS and MPI_LIBS])])
])
AM_CONDITIONAL([HAVE_MPI], [test $cp_have_mpi = yes])
])

# CP_TEST_TOOLS: what only `make check` uses. A test whose tool is missing is skipped.
AC_DEFUN([CP_TEST_TOOLS], [
cp_have_emulator=no
AS_IF([test -n "$NVCC" && test $cp_have_cxx = yes], [
    AC_LANG_PUSH([C++])
    cp_saved_CXXFLAGS=$CXXFLAGS cp_saved_LIBS=$LIBS
    CXXFLAGS="-std=c++23 $CXXFLAGS" LIBS="-lboost_context $LIBS"
    AC_MSG_CHECKING([for Boost.Context])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <boost/context/detail/fcontext.hpp>]],
        [[return boost::context::detail::make_fcontext(nullptr, 0, nullptr) != nullptr;]])], [cp_have_emulator=yes])
    AC_MSG_RESULT([$cp_have_emulator])
    CXXFLAGS=$cp_saved_CXXFLAGS LIBS=$cp_saved_LIBS
    AC_LANG_POP([C++])
])
AC_SUBST([BOOST_CONTEXT_LIBS], [-lboost_context])
AM_CONDITIONAL([HAVE_EMULATOR], [test $cp_have_emulator = yes])

PKG_CHECK_MODULES([MPFR], [mpfr],
    [cp_have_mpfr=yes; AC_DEFINE([HAVE_MPFR], [1], [Define if the tests can use MPFR.])], [cp_have_mpfr=no])

AC_ARG_VAR([FC], [Fortran compiler, for the tests of the Fortran module])
AC_CHECK_PROGS([FC], [gfortran flang-new ifx nvfortran])
])

# CP_BENCH_PEERS: what only the host benchmark uses.
AC_DEFUN([CP_BENCH_PEERS], [
PKG_CHECK_MODULES([TBB], [tbb], [AC_DEFINE([HAVE_TBB], [1], [Define if the benchmark can use oneTBB.])], [:])
PKG_CHECK_MODULES([HWY], [libhwy-contrib libhwy],
    [AC_DEFINE([HAVE_HWY], [1], [Define if the benchmark can use Highway.])], [:])
])
