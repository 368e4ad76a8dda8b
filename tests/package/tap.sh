# shellcheck shell=sh
# TAP output for shell tests, which run in a scratch directory against the uninstalled libraries.
: "${top_srcdir:?run this through make check}" "${top_builddir:?}"
libraries=$top_builddir/.libs
: "${MPIFC:=mpifort}"
export LC_ALL=C
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; echo "1..$tests"' EXIT
cd "$scratch" || exit 1
tests=0

# check NAME COMMAND...
check() {
    tests=$((tests + 1))
    check_name=$1
    shift
    if ("$@") >check.log 2>&1; then
        echo "ok $tests - $check_name"
    else
        echo "not ok $tests - $check_name"
        sed 's/^/# /' check.log
    fi
}

# check_unless OBSTACLE NAME COMMAND...: skips if OBSTACLE, a reason, is not empty.
check_unless() {
    if [ -n "$1" ]; then
        tests=$((tests + 1))
        echo "ok $tests - $2 # SKIP $1"
    else
        shift
        check "$@"
    fi
}

# prints FILE COMMAND...: the command succeeds, and its output is the file's text.
prints() {
    prints_file=$1
    shift
    "$@" >output.txt && diff "$prints_file" output.txt
}

# build_c PROGRAM ARGUMENT...
build_c() {
    # shellcheck disable=SC2086 # lists of words
    $CC -std=c11 $WARNINGS $CFLAGS -I"$top_srcdir/include" -o "$@" $LDFLAGS -L"$libraries" -lcudaprims
}

# build_cxx PROGRAM ARGUMENT...: as C++20, unless an argument names another standard. GCC would warn of each option
# that a designated initializer leaves out.
build_cxx() {
    # shellcheck disable=SC2086 # lists of words
    $CXX -std=c++20 -x c++ -pedantic-errors $WARNINGS -Wno-missing-field-initializers -I"$top_srcdir/include" -o "$@" \
        $LDFLAGS -L"$libraries" -lcudaprims
}

# build_fortran PROGRAM SOURCE
build_fortran() {
    # shellcheck disable=SC2086 # lists of words
    $FC -o "$1" "$top_srcdir/include/cudaprims/cudaprims.f90" "$2" $LDFLAGS -L"$libraries" -lcudaprims
}

is_sanitized() {
    readelf -d "$libraries/libcudaprims.so" | grep -q libasan
}

no_tool() {
    command -v "$1" >/dev/null || echo "no $1"
}

no_mpi() {
    [ -f "$libraries/libcudaprims-mpi.so" ] || echo "built without MPI"
}

# The Rust example needs the 2024 edition, and Default for raw pointers.
no_rust() {
    rustc --version 2>/dev/null | awk '{ split($2, v, "."); found = v[1] > 1 || v[2] >= 88 }
        END { if (!found) print "no rustc 1.88 or later" }'
}

no_mpi_fortran() {
    echo 'use mpi_f08; end' >probe.f90
    no_mpi | grep . || "$MPIFC" -c probe.f90 >/dev/null 2>&1 || echo "no $MPIFC with mpi_f08"
}

no_fortran() {
    [ -n "$FC" ] || echo "no Fortran compiler"
}
