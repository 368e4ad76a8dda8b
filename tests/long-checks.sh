#!/usr/bin/env bash
# Usage: long-checks.sh FOLDER [PART[=SECONDS]...]
# The checks that need a GPU and minutes. FOLDER holds the built test programs, and libcudaprims.so.0 if they were
# copied from elsewhere. The parts are sanitizers, racecheck, huge and busy, and only if named suite and ptx.
# A part starts nothing new after its seconds (1200). Exit status: 1 if a check failed, else 3 if one ran out of time.
set -euo pipefail
usage() {
    sed -n '2,5s/^# //p' "$0" >&2
    exit 2
}
(($# > 0)) || usage
folder=$1
shift
(($#)) || set -- sanitizers racecheck huge busy
for part; do
    [[ $part =~ ^(sanitizers|racecheck|huge|busy|suite|ptx)(=[1-9][0-9]*)?$ ]] || usage
done
cd "$folder"

export LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} OMP_WAIT_POLICY=passive
logs=$(mktemp -d)
trap 'jobs -pr | xargs -r kill 2>/dev/null; rm -rf "$logs"' EXIT
grace=8 # seconds for the cases that are under way when time is up
names=() jobs=()
declare -A verdicts=([PASS]=0 [FAIL]=0 [UNFINISHED]=0)

seconds_left() {
    echo $((deadline > SECONDS ? deadline - SECONDS : 1))
}

# start NAME COMMAND...: runs it beside the others, until `finish`. When stopped, a test program says where it was.
start() {
    ((${#jobs[@]})) || began=$(date +%s)
    timeout --kill-after=2 $(($(seconds_left) + grace)) "${@:2}" >"$logs/$1" 2>&1 &
    names+=("$1")
    jobs+=($!)
}

# start_test NAME COMMAND...: the same, for a program that takes the harness's options.
start_test() {
    start "$@" --backend=gpu --seconds="$(seconds_left)" --timeout=0
}

# verdict STATUS LOG. A program that found no GPU has checked nothing.
verdict() {
    if grep -qE '^not ok|^# \[|^1\.\.0|^=+ .*SUMMARY: [1-9]|^=+ (Invalid|Uninit|Barrier|.*Race)' "$2"; then
        echo FAIL
    elif (($1 == 124 || $1 == 137)); then
        echo UNFINISHED
    elif (($1 != 0)) || ! grep -q '^1\.\.' "$2"; then
        echo FAIL
    elif grep -q 'out of time' "$2"; then
        echo UNFINISHED
    else
        echo PASS
    fi
}

progress() {
    awk '/^ok/ && !/# SKIP/ { tests++ }
         /^# [0-9]+ of [0-9]+ cases/ { taken += $2; planned += $4 }
         /SUMMARY/ { sub(/^=+/, ""); summary = "," $0 }
         END { printf "%d tests%s%s", tests, planned ? ", " taken " of " planned " cases" : "", summary }' "$1"
}

# A line for each check that was started, and the start of what it printed unless it passed.
finish() {
    local i log status result
    for i in "${!jobs[@]}"; do
        log=$logs/${names[i]} status=0
        wait "${jobs[i]}" 2>/dev/null || status=$?
        result=$(verdict "$status" "$log")
        verdicts[$result]=$((verdicts[$result] + 1))
        echo "$result ${names[i]}: $(progress "$log"), $(($(stat -c %Y "$log") - began)) s"
        if [[ $result == FAIL ]] || ((status != 0)); then
            echo "    exit status $status"
            grep -vE '^ok|^# [0-9]+ of|Host Frame|Saved host|COMPUTE-SANITIZER|^=+ *$' "$log" |
                sed -n '1,10s/^\(.\{0,400\}\).*/    \1/p' || true
        fi
    done
    names=() jobs=()
}

suite() {
    local program
    for program in sort fold group topk float_rules driver/rare_paths {,index_}faults exact accumulator \
        driver/{sort_,topk_,group_,}routes handle huge pitfalls refusals \
        workspace driver/{contexts,graphs,pointers,resets,streams,wrap_around}; do
        start_test "$1-${program##*/}" "./$program" --jobs=6
    done
}

# Each module loads as PTX, which the driver compiles once for all. That takes one core, so it starts early.
compile_ptx() {
    export CUDA_CACHE_PATH=$logs/cache
    LD_LIBRARY_PATH=$PWD/ptx:$LD_LIBRARY_PATH ./handle --backend=gpu --filter=constants >/dev/null 2>&1 &
    compiler=$!
}

ptx() {
    if [[ ! -e ptx/libcudaprims.so.0 ]]; then
        start ptx ls ptx/libcudaprims.so.0
        return
    fi
    while kill -0 "$compiler" 2>/dev/null && ((SECONDS < deadline)); do
        sleep 1
    done
    LD_LIBRARY_PATH=$PWD/ptx:$LD_LIBRARY_PATH suite ptx
}

# Without guards, so that a tool sees stray reads too. Tests make driver calls fail on purpose.
watch_with() {
    tool=$1
    watcher=(compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no --print-limit 3 --launch-timeout 0)
}

watch() {
    start_test "$tool-$1" "${watcher[@]}" "${@:2}" --guard=0 --jobs=1
}

sanitizers() {
    for tool in memcheck initcheck synccheck; do
        watch_with "$tool"
        watch sorts ./driver/sort_routes --cases=200
        watch folds ./driver/routes --cases=200 --filter=folds,statistics
        watch columns ./driver/routes --cases=200 --filter=columns_and_ends
        watch grouping ./driver/group_routes --cases=200
        watch group-extras ./group --cases=40 --max-items=100000 --filter='*_extras'
        watch topk ./driver/topk_routes --cases=200
        watch sort-extras ./sort --cases=160 --max-items=100000 --filter=extras_together
        start "$tool-device" "${watcher[@]}" ./device/gpu
    done
    watch_with memcheck
    watch faults ./faults --cases=60 --filter='bad_*,broken_*'
    watch indices ./index_faults --cases=120 --max-items=100000 --filter=bad_indices,unsorted_keys
    watch many-segments ./driver/rare_paths --filter='*_very_many_*'
}

# This tool is by far the slowest, and works on the CPU, so its checks are cut finer.
racecheck() {
    local group
    watch_with racecheck
    for group in chooses forced levels mended; do
        watch $group ./driver/sort_routes --cases=200 --filter="*_$group"
    done
    for group in folds columns_and_ends statistics; do
        watch $group ./driver/routes --cases=200 --filter=$group
    done
    watch grouping ./driver/group_routes --cases=200
    watch topk ./driver/topk_routes --cases=200
    watch sort-extras ./sort --cases=80 --max-items=100000 --filter=extras_together
    for group in warps blocks arrays float_sums sorts; do
        start racecheck-device-$group "${watcher[@]}" ./device/gpu $group
    done
}

huge() {
    start_test huge ./huge --max-items=$((2 ** 32 + 5))
    start_test tenths ./pitfalls --max-items=$((2 ** 30)) --filter='tenths_*'
}

# keep_busy SHARE NAME COMMAND...: one process at a time, since processes take turns on a GPU. It gets one part in SHARE
# of the time until `end`, so what it leaves goes to the next.
keep_busy() {
    finish
    deadline=$((SECONDS + (end - SECONDS) / $1))
    start_test "busy-$2" "${@:3}" --busy --seed=2
}

busy() {
    local end=$deadline
    keep_busy 8 routes ./driver/sort_routes --cases=2000
    keep_busy 3 sorts ./sort --cases=14000 --max-items=1000000 --filter=keys,pairs,indices,long_arrays
    keep_busy 8 sort-extras ./sort --cases=6000 --max-items=1000000 --filter=extras_together
    keep_busy 4 grouping ./group --cases=2000 --max-items=1000000
    keep_busy 4 topk ./topk --cases=3000 --max-items=1000000
    keep_busy 3 fold-extras ./fold --cases=3000 --max-items=1000000 --filter='column_*,extras_together'
    keep_busy 1 folds ./fold --cases=11200 --max-items=1000000 --filter=scans,reductions,best_indices,long_arrays
}

[[ " $* " != *" ptx"* ]] || compile_ptx
for part; do
    [[ $part == *=* ]] || part+="=1200"
    deadline=$((SECONDS + ${part#*=}))
    case ${part%=*} in
    suite)
        suite suite
        start suite-device ./device/gpu
        ;;
    ptx) ptx ;;
    sanitizers) sanitizers ;;
    racecheck) racecheck ;;
    huge) huge ;;
    busy) busy ;;
    esac
    finish
done
echo "${verdicts[PASS]} passed, ${verdicts[FAIL]} failed, ${verdicts[UNFINISHED]} unfinished, in $SECONDS s"
((verdicts[FAIL] == 0)) || exit 1
((verdicts[UNFINISHED] == 0)) || exit 3
