#!/bin/sh
# From sm_90 on, a kernel starts while the previous one still runs (programmatic dependent launch). No test of results
# is likely to catch a stale read then, so this one reads the library's machine code.
# shellcheck source=tests/package/tap.sh
. "${top_srcdir:?}/tests/package/tap.sh"

# Every kernel has a wait (ACQBULK), touches no global memory above it, and has no non-coherent load (LDG.CONSTANT).
waits_and_loads_coherently() {
    awk '
        function fail(what) { print kernel " for sm_" arch ": " what; failed = 1 }
        function end_kernel() { if (kernel && !waited) fail("no wait"); kernel = "" }
        /code for sm_/ { end_kernel(); arch = substr($3, 4) + 0 }
        /Function :/ { end_kernel(); if (arch >= 90) { kernel = $3; waited = 0; kernels++ } }
        !kernel { next }
        /ACQBULK/ { waited = 1 }
        / LDG[.A-Z0-9_]*\.CONSTANT/ { fail("a non-coherent load at " $1) }
        !waited && / (LDG|LDGSTS|LD|STG|ST|ATOMG|ATOM|REDG|RED)[. ]/ { fail("an access before the wait at " $1) }
        END { end_kernel(); exit failed || !kernels }
    ' "$1"
}

PATH=$PATH:$(dirname "${NVCC:-.}")
no_tools=$([ -n "$NVCC" ] || echo "built without CUDA")
no_tools=${no_tools:-$({ command -v cuobjdump && command -v nvdisasm; } >/dev/null || echo "no cuobjdump and nvdisasm")}
for fatbin in ${fatbins:?}; do
    obstacle=$no_tools
    if [ -z "$obstacle" ] && cuobjdump -sass "$top_builddir/$fatbin" >code.txt; then
        grep -Eq 'code for sm_(9[0-9]|[0-9]{3})' code.txt || obstacle="no machine code for sm_90 or later"
    fi
    check_unless "$obstacle" "$(basename "$fatbin" .fatbin) waits first, and loads coherently" \
        waits_and_loads_coherently code.txt
done
