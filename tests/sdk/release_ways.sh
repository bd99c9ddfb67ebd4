# The ways of check.sh that use the files of `./dev dist`.
# shellcheck shell=bash disable=SC2154 # check.sh sets the variables.

released() { compgen -G "$root/dist/$1" || { echo "dist/ has no $1; run ./dev dist" >&2 && return 1; }; }

# Repeats the tarball's ways with the release, whose C++ runtime is not that of their compiler.
# shellcheck disable=SC2034 # Those ways read the two variables.
check_release() {
  local way file
  tarball=$(released 'kiln-sdk-*-x86_64.tar.gz')
  wheel=$(released 'kiln-*-cp311-*_x86_64.whl')
  for way in tarball pkg_config cmake plugin module_bazel7 module_bazel8; do
    mkdir "$way"
    (cd "$way" && "check_$way")
  done
  grep -q 'Protocol Buffers' tarball/kiln-sdk/THIRD_PARTY_NOTICES
  for file in tarball/kiln-sdk/{bin/kiln,lib/*.so} plugin/venv/lib/*/site-packages/kiln/_kiln.so; do
    nm -D --defined-only "$file" >symbols
    grep -q 4kiln symbols
    if grep -vE ' (_Z[A-Z]*(4kiln|4absl7in_kiln)|Kiln|PyInit_)' symbols; then return 1; fi
  done
}

# in_root ROOT COMMAND...: runs it there, with this way's folder as /work and no network.
in_root() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --mount --net sh -ec 'mount -t proc proc "$0/proc"; mount --bind /dev "$0/dev"
    mount --bind . "$0/work"; exec chroot "$0" env -i -C /work PATH=/usr/bin:/bin "$@"' "$@"
}

# It needs root. Each Python is conda-forge's, as Debian 11 has only 3.9.
check_debian11() {
  local system=$cache/debian11 version python
  "$root/tools/setup.sh" debootstrap
  if [[ ! -d $system/work ]]; then
    rm -rf "$system"
    debootstrap --variant=minbase bullseye "$system" "$(cd "$root" &&
      /usr/bin/python3 -c 'from tools.dist import downloads; print(downloads.debian_mirror())')"
    mkdir "$system/work"
  fi
  cp "$model" .
  tar -xf "$(released 'kiln-sdk-*-x86_64.tar.gz')"
  if in_root "$system" sh -c 'command -v cc || command -v g++'; then return 1; fi
  in_root "$system" kiln-sdk/bin/kiln run classifier.onnx --compare --sanitize
  cat >beside.py <<'END'
import numpy, onnx, onnxruntime, kiln
model = onnx.load("classifier.onnx")
feed = {"image": numpy.random.default_rng(0).standard_normal((1, 3, 64, 64), "f")}
expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
numpy.testing.assert_allclose(kiln.InferenceSession(model).run(None, feed), expected, atol=1e-5)
END
  for version in 3.10 3.12 3.13; do
    python=python$version/bin/python
    micromamba create --quiet --yes --prefix "$PWD/python$version" --override-channels \
      --channel conda-forge "python=$version" pip
    "$python" -m pip install --quiet onnx onnxruntime "$(released "kiln-*-cp${version/./}-*_x86_64.whl")"
    in_root "$system" "$python" beside.py
    in_root "$system" "$python" -m kiln run classifier.onnx --compare
  done
}

# The folders of models are KILN_MODELS, or else three of the shared ones.
check_aarch64() {
  local arm x86=x86/kiln-sdk/bin/kiln folder machine folders
  read -ra folders <<<"${KILN_MODELS:-$(echo "$root"/../shared/data/models/{mnist,squeezenet_fp16,shufflenet_v2_int8})}"
  mkdir arm x86
  tar -C arm -xf "$(released 'kiln-sdk-*-aarch64.tar.gz')"
  tar -C x86 -xf "$(released 'kiln-sdk-*-x86_64.tar.gz')"
  mapfile -t arm < <(cd "$root" && /usr/bin/python3 -c 'import pathlib, sys
from tools.dist import toolchain
print(*toolchain.set_up(pathlib.Path(sys.argv[1]), "aarch64").emulator(), sep="\n")' "$cache/dist")
  arm+=(arm/kiln-sdk/bin/kiln)
  "${arm[@]}" devices | grep NEON
  for folder in "${folders[@]}"; do
    "${arm[@]}" check "$folder"
    set -- run "$folder/model.onnx" --inputs="$folder/test_data_set_0"
    "$x86" "$@" --json=x86.json --outputs=expected
    "${arm[@]}" "$@" --json=arm.json --outputs=found
    diff -r expected found
    for machine in x86 arm; do grep -o '"cycles": *[0-9]*' "$machine.json" >"$machine.cycles"; done
    diff x86.cycles arm.cycles
    rm -r expected found
  done
  ASCEND_HOME_PATH=$cache/dist/bazel-aarch64/bin/tests/cann/split \
    "${arm[@]}" check --device=ascend:0 "${folders[0]}"
}
