"""Builds a plugin that `--plugins` can load."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def _headers_impl(ctx):
    merged = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    return [CcInfo(compilation_context = merged.compilation_context)]

_headers = rule(
    implementation = _headers_impl,
    attrs = {"deps": attr.label_list(providers = [CcInfo])},
)

def kiln_plugin(name, srcs, deps = [], **kwargs):
    """A shared library that uses the loading program's copy of Kiln.

    Ops are compared by address, so a process must hold each only once.

    Args:
      name: the library's file name, ending in .so.
      srcs: its sources.
      deps: other libraries, which are linked in.
      **kwargs: passed on to cc_binary.
    """
    _headers(name = name + ".headers", deps = [Label("//api:plugin_headers")])
    cc_binary(name = name, srcs = srcs, deps = deps + [name + ".headers"], linkshared = True, **kwargs)
