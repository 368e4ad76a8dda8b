#!/bin/sh
# Builds and runs the examples for other build systems and languages, against an installation under DESTDIR.
# shellcheck source=tests/package/tap.sh
. "${top_srcdir:?}/tests/package/tap.sh"
examples=$top_srcdir/examples
expected=$top_srcdir/tests/package/expected
modules=$top_srcdir/include/cudaprims
export MAKEFLAGS=''

# The libraries are copied, since libtool would relink one of them while other tests use it.
install_all() {
    make -C "$top_builddir" DESTDIR="$scratch/root" install-includeHEADERS install-subincludeHEADERS \
        install-pkgconfigDATA install-cmakeDATA && cp -P "$libraries"/libcudaprims*.so* "$(installed cmake)/.."
}

installed() {
    find "$scratch/root" -type d -name "$1"
}

no_cmake() {
    echo 'cmake_minimum_required(VERSION 4.4)' >probe.cmake
    cmake -P probe.cmake >/dev/null 2>&1 || echo "no CMake 4.4 or later"
}

with_cmake() {
    cmake -S "$examples" -B by-cmake -DCMAKE_PREFIX_PATH="$(installed cmake)" && cmake --build by-cmake &&
        prints "$expected/group_by.txt" by-cmake/group_by && { [ -n "$(no_mpi)" ] || [ -x by-cmake/residual ]; }
}

# requests_are_met HAS_MPI
requests_are_met() {
    cmake -S "$top_srcdir/tests/package/find_package" -B requests -DPACKAGE="$(installed cmake)" \
        -DVERSION="$VERSION" -DHAS_MPI="$1" && cmake --build requests
}

without_the_mpi_package() {
    rm -f "$(installed cmake)/cudaprims/cudaprims-mpi.cmake" && requests_are_met FALSE
}

with_meson() {
    PKG_CONFIG_PATH=$(installed pkgconfig) PKG_CONFIG_SYSROOT_DIR=$scratch/root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 \
        PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 meson setup by-meson "$examples" && meson compile -C by-meson &&
        by-meson/tour | sed 1d | diff "$expected/tour.txt" -
}

from_cxx() {
    build_cxx nearest -std=c++23 "$examples/nearest.cpp" && prints "$expected/nearest.txt" ./nearest
}

from_rust() {
    rustc --edition 2024 -D warnings "$examples/leaders.rs" -L "$libraries" && prints "$expected/leaders.txt" ./leaders
}

# with_mpi_f08 SOURCE RANKS OUTPUT
with_mpi_f08() {
    # shellcheck disable=SC2086 # a list of words
    "$MPIFC" -o program "$modules/cudaprims.f90" "$modules/cudaprims_mpi.f90" "$1" \
        $LDFLAGS -L"$libraries" -lcudaprims-mpi -lcudaprims &&
        prints "$3" "$top_srcdir/tests/mpi/start.sh" "$2" ./program
}

check "the package installs" install_all
no_cmake=$(no_cmake)
check_unless "$no_cmake" "CMake builds the examples" with_cmake
check_unless "${no_cmake:-$(no_mpi)}" "find_package meets the right requests, and C++ links to MPI" \
    requests_are_met TRUE
check_unless "$no_cmake" "find_package does without the MPI package" without_the_mpi_package
check_unless "$(no_tool meson)" "Meson builds an example" with_meson

check "nearest.cpp runs" from_cxx
sanitized=$(! is_sanitized || echo "rustc does not link the sanitizers")
check_unless "${sanitized:-$(no_rust)}" "leaders.rs runs" from_rust

no_ranks=$(no_mpi_fortran | grep . || [ -n "$MPIRUN" ] || echo "no mpirun")
check_unless "$no_ranks" "ranks.f90 runs" with_mpi_f08 "$examples/ranks.f90" 3 "$expected/ranks.txt"
check_unless "$no_ranks" "Fortran's other MPI calls work" \
    with_mpi_f08 "$top_srcdir/tests/package/mpi_calls.f90" 3 /dev/null
