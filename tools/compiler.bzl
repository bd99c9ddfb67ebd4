"""The workspace's C++ compiler, as one program that KILN_CXX can name in a test."""

_TYPE = "@bazel_tools//tools/cpp:toolchain_type"
_CAN_BE_OPTIONAL = hasattr(config_common, "toolchain_type")

# What a rule needs to call compiler_script. Since Bazel 6, a model's test needs no C++ toolchain.
COMPILER_TOOLCHAINS = [config_common.toolchain_type(_TYPE, mandatory = False)] if _CAN_BE_OPTIONAL else []
COMPILER_ATTRIBUTES = {} if _CAN_BE_OPTIONAL else {"_cc": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain")}

_SCRIPT = """#!/bin/sh
case " $* " in *" -shared "*) set -- "$@" %s ;; esac
exec %s "$@"
"""

def quote(words):
    return " ".join(["'%s'" % word.replace("'", "'\\''") for word in words])

def _in_runfiles(word):
    """Other repositories lie beside a test's folder, and not in external/."""
    before, found, after = word.partition("external/")
    return before + "../" + after if found and "/" not in before else word

def _toolchain(ctx):
    if not _CAN_BE_OPTIONAL:
        return ctx.attr._cc[cc_common.CcToolchainInfo]
    found = ctx.toolchains[_TYPE]
    return getattr(found, "cc", found)

def compiler_script(ctx):
    """Writes a script that runs the compiler with its toolchain's flags.

    Args:
      ctx: the test's context.

    Returns:
      The script, and the files that it needs.
    """
    toolchain = _toolchain(ctx)
    if not toolchain:
        fail("Ascend C needs a C++ toolchain, and the workspace has none for its platform")
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    common = {"cc_toolchain": toolchain, "feature_configuration": features}
    compile = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(**common),
    )
    link = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-link-dynamic-library",
        variables = cc_common.create_link_variables(is_linking_dynamic_library = True, **common),
    )
    program = cc_common.get_tool_for_action(feature_configuration = features, action_name = "c++-compile")

    # A kernel's assertions hold in every compilation mode.
    compile = [program] + [flag for flag in compile if flag != "-DNDEBUG"]
    script = ctx.actions.declare_file(ctx.label.name + ".cxx")
    words = [quote([_in_runfiles(word) for word in part]) for part in (link, compile)]
    ctx.actions.write(script, _SCRIPT % tuple(words), is_executable = True)
    return script, toolchain.all_files
