#!/bin/bash
# Takes the model from its ONNX file to checked values, as a user of the plugin would.
set -euo pipefail
kiln=$PWD/tools/kiln
compiled=$TEST_TMPDIR/model.kiln
cd examples/custom_op

# Runs kiln, which must end with this status and print these words.
expect() {
  local status=0 output
  output=$("$kiln" "${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    printf 'kiln %s\nshould give %s and "%s", but gave %s and:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output"
    return 1
  fi
}

expect 0 "1 passed" check model --plugins=swiglu.so --sanitize
expect 0 "1 passed" check model --plugins=swiglu.so --dynamic_batch_size=3,40
expect 0 "all 4 results agree" run model/model.onnx --plugins=swiglu.so --input_shape=x:5000,24 --compare
expect 0 "fuse_swiglu" compile model/model.onnx --plugins=swiglu.so --output="$compiled" --time_passes
expect 0 "1 passed" check model --compiled="$compiled" --plugins=swiglu_run.so --sanitize

# One node was in the model, and the optimiser made the other.
expect 0 "" run "$compiled" --plugins=swiglu_run.so --input_shape=x:3,24 --json="$TEST_TMPDIR/run.json"
[[ $(grep -o '"op": *"example::SwiGlu"' "$TEST_TMPDIR/run.json" | wc -l) == 2 ]]

# On a board, here the stand-in, the aclnn operator that the plugin names does the work.
export ASCEND_HOME_PATH=../../tests/cann/split
expect 1 "has no aclnnGatedSwish" check model --plugins=swiglu.so --device=ascend
ASCEND_CUSTOM_OPP_PATH=../../tests/cann/custom expect 0 "1 passed" check model --plugins=swiglu.so --device=ascend

MAX_COMPILE_CORE_NUMBER=many expect 0 "warning: MAX_COMPILE_CORE_NUMBER" check model --plugins=swiglu.so
expect 1 "unsupported operator: example::SwiGlu" check model
expect 1 'the plugin "swiglu", which is not loaded' inspect "$compiled"
expect 1 "absent.so: cannot load the plugin" check model --plugins=absent.so
expect 1 'plugin "swiglu" is already loaded' check model --plugins=swiglu.so,swiglu_run.so
