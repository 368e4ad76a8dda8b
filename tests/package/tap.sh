# shellcheck shell=sh
# TAP output for shell tests, which run in a scratch directory against the uninstalled libraries.
: "${top_srcdir:?run this through make check}" "${top_builddir:?}"
libraries=$top_builddir/.libs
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

# build_fortran PROGRAM SOURCE
build_fortran() {
    # shellcheck disable=SC2086 # lists of words
    $FC -o "$1" "$top_srcdir/include/cudaprims/cudaprims.f90" "$2" $LDFLAGS -L"$libraries" -lcudaprims
}

no_fortran() {
    [ -n "$FC" ] || echo "no Fortran compiler"
}
