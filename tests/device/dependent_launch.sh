#!/bin/sh
# From sm_90 on, a kernel starts while the previous one still runs (programmatic dependent launch). No test of results
# is likely to catch a stale read then, so this one reads the library's machine code.
# shellcheck source=tests/package/tap.sh
. "${top_srcdir:?}/tests/package/tap.sh"

# Every kernel has a wait (ACQBULK), touches no global memory above it, and has no non-coherent load (LDG.CONSTANT).
# waits_and_loads_coherently FATBIN ARCHITECTURE
waits_and_loads_coherently() {
    cuobjdump -sass -arch "$2" "$1" >code.txt && awk -v arch="$2" '
        function fail(what) { print kernel " for " arch ": " what; failed = 1 }
        function end_kernel() { if (kernel && !waited) fail("no wait") }
        /Function :/ { end_kernel(); kernel = $3; waited = 0 }
        !kernel { next }
        /ACQBULK/ { waited = 1 }
        / LDG[.A-Z0-9_]*\.CONSTANT/ { fail("a non-coherent load at " $1) }
        !waited && / (LDG|LDGSTS|LD|STG|ST|ATOMG|ATOM|REDG|RED)[. ]/ { fail("an access before the wait at " $1) }
        END { end_kernel(); exit failed || !kernel }
    ' code.txt
}

# Disassembly is slow, so the older architectures are left out of it.
new_architectures() {
    cuobjdump -lelf "$1" | grep -oE 'sm_(9[0-9]|[0-9]{3})[a-z]?' | sort -u
}

for_each_architecture() {
    cuobjdump -lelf "$1" || return
    for architecture in $(new_architectures "$1"); do
        waits_and_loads_coherently "$1" "$architecture" || return
    done
}

# obstacle FATBIN
obstacle() {
    if [ -z "$NVCC" ]; then
        echo "built without CUDA"
    elif is_sanitized; then
        echo "a build without sanitizers has the same machine code"
    elif ! { command -v cuobjdump && command -v nvdisasm; } >/dev/null; then
        echo "no cuobjdump and nvdisasm"
    elif cuobjdump -lelf "$1" >/dev/null && [ -z "$(new_architectures "$1")" ]; then
        echo "no machine code for sm_90 or later"
    fi
}

PATH=$PATH:$(dirname "${NVCC:-.}")
for fatbin in ${fatbins:?}; do
    path=$top_builddir/$fatbin
    check_unless "$(obstacle "$path")" "$(basename "$path" .fatbin) waits first, and loads coherently" \
        for_each_architecture "$path"
done
