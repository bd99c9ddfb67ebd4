# The ways of check.sh that use Kiln from another Bazel workspace.
# shellcheck shell=bash disable=SC2154,SC2164 # check.sh sets the variables, and -e.

# Writes the manual's BUILD file, with the files that it names, tests that must fail, and a plugin.
write_packages() {
  cp "$model" "$root"/examples/{kernels/{race.tile,softmax.tile,data/*.npy},ascend_c/add.cpp,sdk/run_model.cc} .
  /usr/bin/python3 - <<'END'
import struct
head = b"{'descr': '<f4', 'fortran_order': False, 'shape': (99,)}\n"
for name, step in ("x", 1), ("y", 2), ("z", 3):
    with open(f"{name}.npy", "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(head)) + head)
        file.write(struct.pack("<99f", *range(0, 99 * step, step)))
END
  from_manual BUILD
  cat >>BUILD <<'END'
kiln_test(name = "race", src = "race.tile", check_values = False, tags = ["manual"])
kiln_test(name = "wrong", src = "softmax.tile", inputs = {"x": "logits.npy"}, expected = {"y": "logits.npy"}, tags = ["manual"])
kiln_test(name = "slow", src = "classifier.onnx", cycle_budget = 1, tags = ["manual"])
kiln_test(name = "unchecked", src = "softmax.tile", tags = ["manual"])
END
  copy_plugin
  sed -i 's|load("//|load("@kiln//|; /^# buildifier/,/^)/d' examples/custom_op/BUILD
}

# Makes an outside workspace from the manual's own text, and enters it.
enter_workspace() {
  local url
  url=$(snapshot)
  mkdir user && cd user
  from_manual WORKSPACE
  sed -i "s|URL|$url|; s|COMMIT|$(git -C ../source rev-parse HEAD)|" WORKSPACE
  from_manual .bazelrc with WORKSPACE
  write_packages
  # Without optimisation, Kiln builds in half the time.
  flags=(--compilation_mode=fastbuild --disk_cache="$cache/bazel" --noshow_progress --nosandbox_debug)
}

# The arguments are the command that starts Bazel.
in_workspace() {
  enter_workspace
  local bazel=("$@" --batch --output_base="$PWD/../base")
  "${bazel[@]}" test "${flags[@]}" //...
  bazel-bin/run_model bazel-bin/classifier.kiln
  if "${bazel[@]}" test "${flags[@]}" //:race; then return 1; fi
  grep pipe_race bazel-testlogs/race/test.log
}

# This spares building all of Kiln a second time. It analyses every target, builds parts whose paths
# differ in an external repository, and runs the rules with the kiln that is built already.
check_workspace_rules() {
  enter_workspace
  local bazel=(bazel --batch --output_base="$PWD/../base")
  "${bazel[@]}" build "${flags[@]}" --nobuild //...
  cp "$root/bazel-bin/tools/kiln" built_kiln
  sed -i 's|^kiln_[a-z]*(|&kiln = "built_kiln", |' BUILD
  "${bazel[@]}" test "${flags[@]}" //:values_test //:budget_test //:tile_test //:ascend_c_test \
    @kiln//simulator/ascend_c/compile:toolchain @kiln//ir/tile:chip @kiln//api/report/page:page_inc
  if "${bazel[@]}" test "${flags[@]}" //:race; then return 1; fi
  grep pipe_race bazel-testlogs/race/test.log
}

check_workspace() { in_workspace bazel; }

# Sets `conda_bazel` to the command that starts this version.
use_bazel() {
  local prefix=$cache/bazel-$1 channel=(--override-channels --channel conda-forge) url
  if [[ ! -x $prefix/bin/bazel-real ]]; then
    # Bazel's package also asks for Java's tools, which C++ does not need and a mirror may lack.
    micromamba create --quiet --yes --prefix "$prefix" "${channel[@]}" \
      openjdk=21 libabseil=20260107.1 libprotobuf=6.33.5 libgrpc=1.78.1
    url=$(micromamba search --json "${channel[@]}" "bazel=$1" | grep -o '[a-z]*://[^"]*\.conda' | tail -n 1)
    micromamba install --quiet --yes --prefix "$prefix" "$url"
  fi
  export JAVA_HOME=$prefix/lib/jvm
  conda_bazel=("$prefix/bin/bazel-real" --output_user_root="$prefix/share/bazel")
}

check_bazel7() {
  use_bazel 7.7.1
  in_workspace "${conda_bazel[@]}"
}

# Enters a new module, whose Bazel finds its own modules and a C++ toolchain with no registry.
enter_module() {
  use_bazel "$1"
  conda_bazel+=(--batch --nosystem_rc --output_base="$PWD/base")
  mkdir user && cd user
  from_manual MODULE.bazel
  from_manual .bazelrc
  # Bazel 8 would load Java's and Python's rules for every BUILD file.
  [[ $1 != 8* ]] || echo 'common --incompatible_autoload_externally=' >>.bazelrc
  /usr/bin/python3 "$root/tests/sdk/offline_modules.py" ../modules "$cache/bazel-$1/share/bazel" "${@:2}" >>.bazelrc
  echo 'bazel_dep(name = "own_compiler")' >>MODULE.bazel
  write_packages
  sed -i '1i #ifndef OWN_COMPILER\n#error not the toolchain of the workspace\n#endif' add.cpp
}

in_module() {
  enter_module "$1"
  sed -i "s|\"URL\"|\"file://$tarball\"|" MODULE.bazel
  "${conda_bazel[@]}" test //...
  bazel-bin/run_model bazel-bin/classifier.kiln
  if "${conda_bazel[@]}" test --keep_going //:{race,wrong,slow,unchecked} &>refusals; then return 1; fi
  grep pipe_race bazel-testlogs/race/test.log
  [[ $(grep -cE '^//:(race|wrong|slow) +FAILED in' refusals) == 3 ]]
  grep 'check_values = False' refusals
}

check_module_bazel7() { in_module 7.7.1; }
check_module_bazel8() { in_module 8.7.0; }

# Abseil is upstream's, with its own BUILD files. The other modules wrap the installed libraries. It
# analyses every target, and builds a test and some parts that use each library.
check_source_module() {
  snapshot
  (cd "$root" && bazel build --nobuild //ir/tile:chip_test //tools:kiln)
  enter_module 7.7.1 "$root" "$cache/dist"
  sed -i '/^archive_override/d' MODULE.bazel
  echo "common --override_module=kiln=$PWD/../source" >>.bazelrc
  "${conda_bazel[@]}" build --nobuild //...
  "${conda_bazel[@]}" test @kiln//ir/tile:chip_test @kiln//ir/onnx:proto_file @kiln//base:code_cache \
    @kiln//simulator/values:gemm @kiln//tools/tensor_io:npz @kiln//tools/cli:flags
}
