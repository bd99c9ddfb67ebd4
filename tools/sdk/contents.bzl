"""Gives files their places in the tarball or the wheel."""

_PlacesInfo = provider("Where files go.", fields = {"places": "The file for each path."})

def _below(file, folder):
    return file.short_path.partition(folder)[2] if folder else file.basename

def _include_path(header):
    if "/absl/" in header.short_path:
        return "absl/" + _below(header, "/absl/")
    return header.short_path.split("/", 2)[2] if header.short_path.startswith("../") else header.short_path

def _impl(ctx):
    places = {}
    for dep in ctx.attr.deps:
        places.update(dep[_PlacesInfo].places)
    for file in ctx.files.srcs:
        places[_below(file, ctx.attr.below)] = file
    for library in ctx.attr.headers_of:
        for header in library[CcInfo].compilation_context.headers.to_list():
            is_ours = header.owner.workspace_name == ctx.label.workspace_name
            if "/absl/" in header.short_path or (is_ours and header.is_source and "tools/bazel/" not in header.short_path):
                places[_include_path(header)] = header
    places = {ctx.attr.folder + path: file for path, file in places.items()}
    ctx.actions.write(ctx.outputs.listing, json.encode({path: file.path for path, file in places.items()}))
    return [DefaultInfo(files = depset(places.values() + [ctx.outputs.listing])), _PlacesInfo(places = places)]

_contents = rule(
    _impl,
    attrs = {
        "below": attr.string(doc = "Each of `srcs` keeps its path below this folder, or else only its name."),
        "deps": attr.label_list(providers = [_PlacesInfo]),
        "folder": attr.string(doc = "Where it all goes. It ends with a slash."),
        "headers_of": attr.label_list(providers = [CcInfo], doc = "Their own headers and Abseil's, under the paths that include them."),
        "listing": attr.output(),
        "srcs": attr.label_list(allow_files = True),
    },
)

def contents(name, **attributes):
    """Builds the files, and lists them in NAME.json for pack.py."""
    _contents(name = name, listing = name + ".json", **attributes)
