"""Rules that compile models, and that test models and kernels on the simulator."""

load(":compiler.bzl", "COMPILER_ATTRIBUTES", "COMPILER_TOOLCHAINS", "compiler_script", "quote")

_ASCEND_C = ["cpp", "cc", "cxx", "asc", "cce"]

def _tool():
    # In the target's configuration, so that Kiln is built once for the rules and the tests.
    return attr.label(default = Label("//tools:kiln"), executable = True, cfg = "target", allow_single_file = True, doc = "The kiln command. To cross-compile, name one that runs here.")

def _common():
    return {
        "chip": attr.label(allow_single_file = [".json", ".ini"], doc = "A chip's description."),
        "data": attr.label_list(allow_files = True, doc = "Such as the model's external data."),
        "flags": attr.string_list(doc = "Any further flags of the command."),
        "input_shape": attr.string(doc = "As the flag."),
        "keep_dtype": attr.string_list(doc = "Nodes that keep their own type under `precision`."),
        "keep_dtype_file": attr.label(allow_single_file = True, doc = "More of those, one on each line."),
        "kiln": _tool(),
        "plugins": attr.label_list(allow_files = [".so", ".tile", ".cpp", ".cc", ".asc"]),
        "precision": attr.string(values = ["", "keep", "fp16", "bf16"]),
        "target": attr.string(doc = "A built-in chip's name."),
    }

def _flags(ctx, path_of, **more):
    if ctx.attr.chip and ctx.attr.target:
        fail("give `chip` or `target`, not both")
    values = dict(
        input_shape = ctx.attr.input_shape,
        keep_dtype = ",".join(ctx.attr.keep_dtype + ["@" + path_of(file) for file in ctx.files.keep_dtype_file]),
        plugins = ",".join(["./" + path_of(file) for file in ctx.files.plugins]),
        precision = ctx.attr.precision,
        target = path_of(ctx.file.chip) if ctx.attr.chip else ctx.attr.target,
        **more
    )
    return ["--%s=%s" % item for item in values.items() if item[1]] + ctx.attr.flags

def _path(file):
    return file.path

def _short_path(file):
    return file.short_path

def _model_impl(ctx):
    output = ctx.actions.declare_file(ctx.label.name + ".kiln")
    ctx.actions.run_shell(
        command = '"$@" >/dev/null',
        arguments = [ctx.executable.kiln.path, "compile", ctx.file.src.path] + _flags(ctx, _path, output = output.path),
        inputs = [ctx.file.src] + ctx.files.data + ctx.files.chip + ctx.files.keep_dtype_file + ctx.files.plugins,
        tools = [ctx.executable.kiln],
        outputs = [output],
        mnemonic = "KilnCompile",
        progress_message = "Compiling model " + ctx.file.src.short_path,
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

kiln_model = rule(
    _model_impl,
    doc = "Compiles an ONNX model, or graph text, to NAME.kiln.",
    attrs = dict(_common(), src = attr.label(allow_single_file = True, mandatory = True)),
)

def _named_files(tensors):
    pairs = []
    for target, name in tensors.items():
        files = target.files.to_list()
        if len(files) != 1:
            fail("%s must be one file" % target.label)
        pairs.append("%s=%s" % (name, files[0].short_path))
    return ",".join(pairs)

def _test_impl(ctx):
    src = ctx.file.src
    is_kernel = src.extension in ["tile"] + _ASCEND_C
    words = [ctx.executable.kiln.short_path, "sim" if is_kernel else "run", src.short_path, "--sanitize"]
    if ctx.attr.expected and not ctx.attr.check_values:
        fail("give `expected` or `check_values = False`, not both")
    if ctx.attr.check_values and not ctx.attr.expected:
        if is_kernel or src.extension == "kiln":
            fail(("%s has no reference to be compared with. Give `expected`, or else `check_values = False` " +
                  "if hazards and budgets are all that you want to test.") % src.basename)
        words.append("--compare")
    words += _flags(
        ctx,
        _short_path,
        args = ";".join([ctx.expand_location(item.replace("$(location ", "$(rootpath "), ctx.attr.data) for item in ctx.attr.kernel_args]),
        atol = ctx.attr.atol,
        blocks = str(ctx.attr.blocks) if ctx.attr.blocks else "",
        byte_budget = ctx.attr.byte_budget,
        cycle_budget = ctx.attr.cycle_budget,
        defines = ",".join(ctx.attr.defines),
        expect = _named_files(ctx.attr.expected),
        inputs = _named_files(ctx.attr.inputs),
        kernel = ctx.attr.kernel,
        rtol = ctx.attr.rtol,
    )
    files = [ctx.executable.kiln, src] + ctx.files.data + ctx.files.chip + ctx.files.keep_dtype_file + ctx.files.plugins + ctx.files.inputs + ctx.files.expected
    runfiles = ctx.runfiles(files).merge(ctx.attr.kiln[DefaultInfo].default_runfiles)
    text = "#!/bin/sh\n"
    if any([file.extension in _ASCEND_C for file in [src] + ctx.files.plugins] + [flag.startswith("--via") for flag in ctx.attr.flags]):
        compiler, needed = compiler_script(ctx)
        runfiles = runfiles.merge(ctx.runfiles([compiler], needed))
        text += "export KILN_CXX=./%s\n" % quote([compiler.short_path])
    text += 'exec ./%s --html="${TEST_UNDECLARED_OUTPUTS_DIR:-.}/report.html"\n' % quote(words)
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, text, is_executable = True)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

_kiln_test = rule(
    _test_impl,
    test = True,
    fragments = ["cpp"],
    toolchains = COMPILER_TOOLCHAINS,
    attrs = dict(
        _common().items() + COMPILER_ATTRIBUTES.items(),
        atol = attr.string(),
        blocks = attr.int(doc = "As the flag, for a kernel."),
        byte_budget = attr.string(),
        check_values = attr.bool(),
        cycle_budget = attr.string(),
        defines = attr.string_list(doc = "Macros, for Ascend C."),
        expected = attr.label_keyed_string_dict(allow_files = True),
        inputs = attr.label_keyed_string_dict(allow_files = True),
        kernel = attr.string(doc = "Which kernel of an Ascend C file."),
        kernel_args = attr.string_list(doc = "The items of --args, in which $(location) names a file of `data`."),
        rtol = attr.string(),
        src = attr.label(allow_single_file = True, mandatory = True),
    ),
)

def _by_file(tensors):
    names = {file: name for name, file in tensors.items()}
    if len(names) != len(tensors):
        fail("each tensor needs a file of its own: %s" % tensors)
    return names

def _text(number):
    return "" if number == None else str(number)

def kiln_test(name, src, inputs = {}, expected = {}, rtol = None, atol = None, cycle_budget = None, byte_budget = None, check_values = True, **kwargs):
    """Runs a model or a kernel under the sanitizer. Wrong values, a hazard or a broken budget fail it.

    Args:
      name: the test's name.
      src: an ONNX file, graph text, a kiln_model, a .tile kernel, or Ascend C, whose headers go in `data`.
      inputs: a .npy or .pb file for each input's name. Without them, inputs are seeded values.
      expected: likewise for each output. Without them, an ONNX file or graph text is compared
        with the reference evaluator, and anything else is an error.
      rtol: the relative tolerance.
      atol: the absolute tolerance.
      cycle_budget: the most cycles.
      byte_budget: the most bytes: of all the device memory that a model's run holds, or of a kernel's DRAM traffic.
      check_values: False if hazards and budgets are all that it tests.
      **kwargs: the attributes of kiln_model, and those of any test. A kernel also takes `blocks`,
        and Ascend C `kernel_args`, `kernel` and `defines`.
    """
    _kiln_test(name = name, src = src, inputs = _by_file(inputs), expected = _by_file(expected), rtol = _text(rtol), atol = _text(atol), cycle_budget = _text(cycle_budget), byte_budget = _text(byte_budget), check_values = check_values, **kwargs)
