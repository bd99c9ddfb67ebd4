"""Writes the modules that Bazel would take from a registry, and prints the flags that name them.

Usage: offline_modules.py FOLDER INSTALLATION [CHECKOUT CACHE]
The last two add the libraries that a build from source needs.
"""

import shutil
import sys
from pathlib import Path

PUBLIC = 'visibility = ["//visibility:public"]'
UNUSED = ["apple_support", "bazel_features", "buildozer", "protobuf", "zlib"]
UNUSED += [f"rules_{name}" for name in ("java", "license", "proto")]


def native_rules(*names):
    return "".join(f"def {name}(**kw):\n    native.{name}(**kw)\n" for name in names)


COMPILER_BUILD = """
load(":config.bzl", "config")
config(name = "config")
filegroup(name = "files", srcs = glob(["bin/*"]) + ["own.h"])
cc_toolchain(
    name = "cc",
    toolchain_config = ":config",
    all_files = ":files",
    compiler_files = ":files",
    dwp_files = ":files",
    linker_files = ":files",
    objcopy_files = ":files",
    strip_files = ":files",
    ar_files = ":files",
)
toolchain(
    name = "toolchain",
    toolchain = ":cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
"""

# Its programs and a header lie in the module, so a test must find both among its runfiles.
COMPILER_CONFIG = """
load("@rules_cc//cc:cc_toolchain_config_lib.bzl",
     "feature", "flag_group", "flag_set", "tool_path")

def _flags(actions, flags):
    return flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])

def _impl(ctx):
    own = feature(name = "own", enabled = True, flag_sets = [
        _flags(["c++-compile"], ["-include", ctx.label.workspace_root + "/own.h"]),
        _flags(["c++-link-executable", "c++-link-dynamic-library"],
               ["-Wl,--no-as-needed", "-lstdc++", "-lm"]),
    ])
    names = "toolchain_identifier target_system_name target_cpu target_libc abi_version".split(" ")
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        compiler = "gcc",
        features = [own, feature(name = "supports_pic", enabled = True)],
        cxx_builtin_include_directories = ["/usr"],
        tool_paths = [tool_path(name = name, path = "bin/" + name) for name in TOOLS],
        **{name: "own" for name in names}
    )

config = rule(_impl, provides = [CcToolchainConfigInfo])
"""
TOOLS = ["ar", "cpp", "gcc", "ld", "nm", "objdump", "strip"]

# For each module of a library, the repository that Kiln's WORKSPACE has for it.
INSTALLED = {name: name for name in ("eigen", "highway", "libzip", "nlohmann_json", "xxhash")} | {
    "gflags": "com_github_gflags_gflags",
    "glog": "com_github_google_glog",
    "googletest": "com_google_googletest",
    "protobuf": "com_google_protobuf",
}


def module(folder, name, files, directives="", needs=()):
    needed = "".join(f'bazel_dep(name = "{other}")\n' for other in needs)
    files = files | {"MODULE.bazel": f'module(name = "{name}")\n{needed}{directives}\n'}
    for path, text in files.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / name / path).write_text(text)
        (folder / name / path).chmod(0o755)
    print(f"common --override_module={name}={folder / name}")


def write_bazels_own(folder, installation):
    for name in UNUSED:
        module(folder, name, {})
    shutil.copytree(next(installation.glob("install/*/platforms")), folder / "platforms")
    host = 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")'
    module(folder, "platforms", {}, host)
    rules = native_rules("cc_binary", "cc_library", "cc_test")
    current = f'cc_toolchain_alias(name = "current_cc_toolchain", {PUBLIC})'
    helpers = ["link_dynamic_library", "interface_library_builder", "grep-includes"]
    empty = f'[filegroup(name = name, srcs = ["BUILD"], {PUBLIC}) for name in {helpers}]'
    files = {"cc/BUILD": current, "cc/defs.bzl": rules, "cc/private/toolchain/BUILD": empty}
    module(folder, "rules_cc", files)
    shutil.copy("/usr/share/bazel/rules/cc/cc/cc_toolchain_config_lib.bzl", folder / "rules_cc/cc")
    rule = "def sh_binary(**kw):\n    native.filegroup(**kw)\n"
    module(folder, "rules_shell", {"shell/BUILD": "", "shell/sh_binary.bzl": rule})
    rules = native_rules("py_binary", "py_library", "py_test")
    module(folder, "rules_python", {"python/BUILD": "", "python/defs.bzl": rules})
    coverage = folder / "coverage"
    coverage.mkdir()
    (coverage / "REPO.bazel").touch()
    names = ["coverage_report_generator", "lcov_merger"]
    text = f"[filegroup(name = name, {PUBLIC}) for name in {names}]"
    (coverage / "BUILD").write_text(text)
    # Bazel 7 and Bazel 8 spell a repository's full name differently.
    mark = "~" if "bazel-7" in str(installation) else "+"
    name = mark.join(["bazel_tools", "remote_coverage_tools_extension", "remote_coverage_tools"])
    print(f"common --override_repository={name}={coverage}")


def write_compiler(folder):
    files = {f"bin/{tool}": f'#!/bin/sh\nexec /usr/bin/{tool} "$@"\n' for tool in TOOLS}
    files |= {"BUILD": COMPILER_BUILD, "config.bzl": f"{COMPILER_CONFIG}\nTOOLS = {TOOLS}\n"}
    files["own.h"] = "#define OWN_COMPILER\n"
    # Bazel refuses an override of a module that nothing needs.
    module(
        folder,
        "own_compiler",
        files,
        needs=["apple_support", "bazel_features", "rules_cc", "rules_shell"],
    )
    print("build --extra_toolchains=@own_compiler//:toolchain")


def write_libraries(folder, checkout, cache):
    sys.path.insert(0, str(checkout))
    from tools.dist import downloads, libraries

    (abseil,) = (library for library in libraries.LIBRARIES if library.name == "Abseil")
    downloads.unpack(
        downloads.from_pool(cache, abseil.source, abseil.sha256), folder / "abseil-cpp"
    )
    needs = 'bazel_dep(name = "googletest", repo_name = "com_google_googletest")'
    module(folder, "abseil-cpp", {}, needs, ["bazel_skylib", "platforms", "rules_cc"])
    shutil.copytree("/usr/share/bazel/tools/skylib", folder / "bazel_skylib")
    module(folder, "bazel_skylib", {})
    external = (checkout / "bazel-out").resolve().parents[2] / "external"
    for name, repository in INSTALLED.items():
        shutil.copytree(external / repository, folder / name, symlinks=True, dirs_exist_ok=True)
        needs = 'bazel_dep(name = "gflags", repo_name = "com_github_gflags_gflags")'
        module(folder, name, {}, needs if name == "glog" else "", ["rules_cc"])
    for name in ("inih", "onnx_schema"):
        print(f"common --override_repository=kiln~~archives~{name}={external / name}")


if __name__ == "__main__":
    folder, installation, *source = (Path(word).absolute() for word in sys.argv[1:])
    print(f"common --registry=file://{folder}/no_registry --lockfile_mode=off")
    print("common --noenable_workspace --check_direct_dependencies=off")
    print("build --noshow_progress --nosandbox_default_allow_network --test_output=errors")
    write_bazels_own(folder, installation)
    write_compiler(folder)
    if source:
        write_libraries(folder, *source)
