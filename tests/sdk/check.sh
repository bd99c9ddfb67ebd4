#!/bin/bash
# Uses Kiln in each way that it ships, from an empty folder outside the checkout. Run it through
# `./dev sdk`, which builds the tarball and the wheel.
set -uo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
model=$root/examples/classifier.onnx
export cache=$HOME/.cache/kiln
tarball=$root/bazel-bin/tools/kiln-sdk.tar.gz
wheel=$(echo "$root"/bazel-bin/tools/python/kiln-*.whl)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT

# A repository that holds the working tree as it is now. Prints its URL.
snapshot() {
  git init --quiet source
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -cT - | tar -C source -x
  git -C source add --all
  git -C source -c user.name=Kiln -c user.email= commit --quiet --message=Snapshot
  echo "file://$PWD/source"
}

# from_manual FILE [WORDS]: writes the block of docs/sdk.md that starts with a comment of these.
from_manual() { sed -n "/^# $*\$/,/^\`\`\`/p" "$root/docs/sdk.md" | sed '$d' >"$1"; }

run_in_python() {
  /usr/bin/python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check "$1"
  venv/bin/python - "$model" <<'END'
import sys, numpy, kiln
session = kiln.InferenceSession(sys.argv[1])
(port,) = session.get_inputs()
(scores,) = session.run(None, {port.name: numpy.ones([size or 1 for size in port.shape])})
assert abs(scores.sum() - 1) < 1e-4 and session.report()["cycles"] > 0
END
  venv/bin/kiln run "$model" --compare
}

check_tarball() {
  tar -xf "$tarball"
  kiln-sdk/bin/kiln run "$model" --compare
  # Nothing comes from this machine but the C and C++ runtimes.
  [[ -z $(ldd kiln-sdk/bin/kiln | awk '/=>/ && !/kiln-sdk|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/') ]]
}

check_pkg_config() {
  local flags
  tar -xf "$tarball"
  export PKG_CONFIG_PATH=$PWD/kiln-sdk/lib/pkgconfig
  cat >compile.cc <<'END'
#include "kiln/compiler.h"
int main(int, char** argv) {
  try {
    kiln::Compile("absent.onnx");
    return 1;
  } catch (const kiln::Error&) {
    kiln::Compile(argv[1]).Save("model.kiln");
  }
  return std::uncaught_exceptions();
}
END
  read -ra flags < <(pkg-config --cflags --libs kiln)
  g++ compile.cc -o compile "${flags[@]}"
  read -ra flags < <(pkg-config --cflags --libs kiln-runtime)
  g++ "$root/examples/sdk/run_model.cc" -o run_model "${flags[@]}"
  ./compile "$model"
  ./run_model model.kiln
  [[ $(nm -DC kiln-sdk/lib/libkiln.so | grep -c kiln::lowering) -gt 0 ]]
  [[ $(nm -DC kiln-sdk/lib/libkiln-runtime.so | grep -c kiln::lowering) -eq 0 ]]
}

copy_plugin() { mkdir examples && cp -r "$root/examples/custom_op" examples; }

check_cmake() {
  tar -xf "$tarball"
  copy_plugin
  cp "$root/examples/sdk/run_model.cc" "$model" .
  from_manual CMakeLists.txt
  cmake -B build -DCMAKE_PREFIX_PATH="$PWD/kiln-sdk"
  cmake --build build --parallel 2
  build/run_model build/classifier.kiln
  kiln-sdk/bin/kiln check examples/custom_op/model --plugins=build/libswiglu.so --sanitize
}

# The wheel's headers build a plugin, which its module and its command both load.
check_plugin() {
  copy_plugin
  /usr/bin/python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check "$wheel"
  g++ -std=c++20 -shared -fPIC -I. -I"$(venv/bin/python -c 'import kiln; print(kiln.get_include())')" \
    examples/custom_op/{plugin,swiglu}.cc -o swiglu.so
  venv/bin/kiln check examples/custom_op/model --plugins=swiglu.so --sanitize
  venv/bin/python - <<'END'
import numpy, kiln
x = numpy.linspace(-2, 2, 72, dtype="f").reshape(3, 24)
found = kiln.compare("examples/custom_op/model/model.onnx", {"x": x}, plugins=["swiglu.so"])
assert found.compared > 0 and found.first_mismatch is None
END
}

check_wheel() { run_in_python "$wheel"; }

check_pip_git() { run_in_python "git+$(snapshot)"; }

for part in bazel_ways release_ways; do
  # shellcheck source=/dev/null
  source "$root/tests/sdk/$part.sh"
done

ways=(tarball pkg_config cmake plugin wheel pip_git workspace_rules workspace bazel7 module_bazel7
  module_bazel8 source_module release debian11 aarch64)
[[ ${1-} != --list ]] || { echo "${ways[*]}" && exit; }
passed=0
failed=0
(($#)) || set -- "${ways[@]}"
for way; do
  mkdir "$scratch/$way"
  (
    set -e
    cd "$scratch/$way"
    "check_$way"
  ) >"$scratch/log" 2>&1
  status=$?
  if ((status == 0)); then
    echo "PASS $way" && ((++passed))
  else
    tail -n 40 "$scratch/log" && echo "FAIL $way" && ((++failed))
  fi
done
echo "$passed passed, $failed failed"
((failed == 0))
