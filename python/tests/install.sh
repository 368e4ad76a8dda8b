#!/bin/sh
# Installs the Python package as a user would, from a git URL by way of a wheel, and runs it away from the sources.
# shellcheck source=tests/package/tap.sh
. "${top_srcdir:?}/tests/package/tap.sh"
# WARNINGS holds the compiler's flags here, but Autoconf would take it for its own.
unset PYTHONPATH WARNINGS

obstacle() {
    if [ -z "$PYTHON" ]; then
        echo "no Python 3.11 with Python.h"
    elif ! "$PYTHON" -c 'import numpy, pip' 2>/dev/null; then
        echo "$PYTHON lacks NumPy or pip"
    elif [ ! -e "$top_srcdir/.git" ] || ! command -v git >/dev/null; then
        echo "the sources are not a git checkout"
    elif is_sanitized; then
        echo "pip makes a build of its own, which would not be sanitized"
    fi
}

pip() {
    "$PYTHON" -m pip --no-cache-dir "$@" --no-deps --no-index
}

# What is committed, unoptimized and for the host alone, to be quick.
build_wheel() {
    CFLAGS=-O0 LDFLAGS='' pip wheel --config-settings=configure=--without-cuda "git+file://$top_srcdir"
}

# NumPy is lent, so that no network is needed.
install_wheel() {
    "$PYTHON" -m venv --without-pip fresh && pip --python fresh/bin/python install ./cudaprims-"$VERSION"-*.whl &&
        mkdir lent && ln -s "$("$PYTHON" -c 'import numpy; print(numpy.__path__[0])')"* lent
}

# LD_LIBRARY_PATH names the build's library, which must not be the one that is loaded.
run_installed() {
    export PYTHONPATH="$PWD/lent"
    prints "$top_srcdir/tests/package/expected/with_numpy.txt" \
        fresh/bin/python "$top_srcdir/examples/python/with_numpy.py" &&
        fresh/bin/python -c 'import cudaprims; print(cudaprims.backends(), open("/proc/self/maps").read())' >maps.txt &&
        grep -F "('host',)" maps.txt && grep 'fresh/.*/cudaprims/libcudaprims.so.0' maps.txt
}

why=$(obstacle)
check_unless "$why" "pip builds a wheel from a git URL" build_wheel
check_unless "$why" "the wheel installs in a fresh virtual environment" install_wheel
check_unless "$why" "it runs there, on the library inside it" run_installed
