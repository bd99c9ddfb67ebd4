#!/bin/bash
# Usage: run.sh FUZZER FOLDER SECONDS [TARGET...]
# Keeps each target's corpus, log and findings in FOLDER/TARGET. Runs one target on each processor.
set -euo pipefail

fuzzer=$(realpath "$1")
folder=$2
seconds=$3
shift 3
(($#)) || set -- onnx ir tile kiln tensor csv chip llm ascend_c flags

# A size that the host cannot hold is an error for Kiln to report, and no finding.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=1024
export UBSAN_OPTIONS=print_stacktrace=1
cd "$fuzzer.runfiles/kiln"

# The entropic schedule would spend four fifths of the time on counting features.
fuzz() {
  local own=$folder/$1
  mkdir -p "$own/corpus"
  if "$fuzzer" "--$1" "$own/corpus" -max_total_time="$seconds" -entropic=0 -timeout=60 -rss_limit_mb=4096 \
    -malloc_limit_mb=2000000000 -artifact_prefix="$own/" >"$own/log" 2>&1; then
    echo "PASS $1: $(grep -a '^Done' "$own/log")"
  else
    echo "FAIL $1: see $own/log" && return 1
  fi
}
export -f fuzz
export fuzzer folder seconds
# shellcheck disable=SC2016 # The inner shell expands it.
printf '%s\n' "$@" | xargs --max-procs="$(nproc)" --max-args=1 bash -c 'fuzz "$0"'
