"""The kiln command as a toolchain, so that a build runs the one that suits its machine."""

def _toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(kiln = ctx.file.kiln, data = ctx.files.data)]

kiln_toolchain = rule(
    _toolchain_impl,
    attrs = {
        "data": attr.label_list(allow_files = True, doc = "What the command needs beside it."),
        "kiln": attr.label(allow_single_file = True, mandatory = True),
    },
)

_TYPE = Label("//tools:toolchain_type")

def _resolved_impl(ctx):
    toolchain = ctx.toolchains[_TYPE]
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = toolchain.kiln, is_executable = True)
    return [DefaultInfo(executable = link, runfiles = ctx.runfiles([toolchain.kiln] + toolchain.data))]

resolved_kiln = rule(
    _resolved_impl,
    doc = "The command of the toolchain that Bazel chose.",
    executable = True,
    toolchains = [_TYPE],
)
