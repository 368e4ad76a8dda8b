#!/bin/sh
# Installs the headers, builds the kernel examples from them through pkg-config, and runs them if there is a GPU.
# shellcheck source=tests/package/tap.sh
. "${top_srcdir:?}/tests/package/tap.sh"

install_headers() {
    MAKEFLAGS='' make -C "$top_builddir" DESTDIR="$scratch/root" install-includeHEADERS install-subincludeHEADERS \
        install-detailincludeHEADERS install-pkgconfigDATA
}

# shellcheck disable=SC2086 # lists of words
build() {
    # PKG_CONFIG_PATH is searched first, and may name an installed copy.
    flags=$(PKG_CONFIG_PATH='' PKG_CONFIG_SYSROOT_DIR=$scratch/root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 \
        PKG_CONFIG_LIBDIR=$(dirname "$(find "$scratch/root" -name cudaprims.pc)") pkg-config --cflags cudaprims) &&
        $NVCC -std=c++17 $NVCCFLAGS -arch=sm_75 $flags -o "$1" "$top_srcdir/examples/$1.cu"
}

no_cuda=$([ -n "$NVCC" ] || echo "built without CUDA")
no_gpu=${no_cuda:-$(nvidia-smi -L >/dev/null 2>&1 || echo "no GPU")}
check "the headers install" install_headers
for example in warp_scans compact; do
    check_unless "$no_cuda" "$example.cu builds from the installed header" build $example
    check_unless "$no_gpu" "$example.cu runs" prints "$top_srcdir/tests/package/expected/$example.txt" ./$example
done
