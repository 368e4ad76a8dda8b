#!/usr/bin/env bash
# Shows that the tests notice broken kernels: `make check-planted`. Each fault goes into a copy of one header, which
# only the emulator is built from.
set -euo pipefail
: "${top_srcdir:?run this through make check-planted}" "${MAKE:=make}"
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
missed=0

# Usage: plant WHAT TEST MODULE HEADER EDIT
plant() {
    local object=lib/kernels/$3-emulated.lo header=kernels/$4
    mkdir -p "$copy/$(dirname "$header")"
    sed "$5" "$top_srcdir/lib/$header" >"$copy/$header"
    if cmp -s "$top_srcdir/lib/$header" "$copy/$header"; then
        echo "$1: the edit no longer changes $header" >&2
        exit 2
    fi
    # With weak symbols, the linker could take a sound copy of the function from another module.
    rm "$object"
    "$MAKE" -s tests/emulator/libcuda.la "$2" EMULATED_MODULE_FLAGS="-O1 -fno-weak -w -iquote $copy"
    rm "$object" "$copy/$header"
    if { "$2"; } >"$copy/log" 2>&1; then
        echo "MISSED: $1"
        missed=1
    else
        echo "caught: $1: $(grep -m 1 -v '^ok' "$copy/log" | cut -c 1-300)"
    fi
    "$MAKE" -s tests/emulator/libcuda.la
}

"$MAKE" -s tests/emulator/libcuda.la
plant "a removed block barrier" tests/fold-emulator.sh fold/scan_integers look_back.cuh '/__syncthreads();/d'
plant "a removed warp barrier" tests/fold-emulator.sh fold/scan_integers tile.cuh '/__syncwarp();/d'
plant "one item too many" tests/fold-emulator.sh fold/scan_integers fold/scan.cuh \
    's/(remaining, capacity)/(remaining + 1, capacity)/'
exit $missed
