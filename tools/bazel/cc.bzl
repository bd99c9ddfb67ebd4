"""The C++ rules for Kiln's own sources. They add a precompiled header, as parsing the libraries'
headers would otherwise take two fifths of a build's time."""

load("@rules_cc//cc:defs.bzl", _cc_binary = "cc_binary", _cc_library = "cc_library", _cc_test = "cc_test")

# A compiler that fuses a product into a sum would make values and cycles differ from host to host.
COPTS = ["-ffp-contract=off"]

# A test's own code compiles fastest at this level, and is not where its time goes.
TEST_COPTS = COPTS + ["-O1", "-Wno-maybe-uninitialized"]

# The simulator is where a run's time goes.
HOT_COPTS = COPTS + ["-O3", "-fno-semantic-interposition"]

# GCC can crash if a source and its precompiled header differ in their level of optimisation, so
# each set of flags has a header of its own.
def _with_prelude(prelude, attributes, copts = COPTS):
    if not [name for name in attributes.get("srcs", []) if name.endswith(".cc")]:
        return attributes
    return dict(
        attributes,
        copts = attributes.get("copts", []) + copts + ["-include%s.h" % prelude],
        deps = attributes.get("deps", []) + ["//tools/bazel:" + prelude],
    )

def cc_binary(**attributes):
    _cc_binary(**_with_prelude("kiln_prelude", attributes))

def cc_library(**attributes):
    if native.package_name().split("/")[0] == "simulator":
        _cc_library(**_with_prelude("kiln_hot_prelude", attributes, HOT_COPTS))
    else:
        _cc_library(**_with_prelude("kiln_prelude", attributes))

def cc_test(**attributes):
    _cc_test(**_with_prelude("kiln_test_prelude", attributes, TEST_COPTS))
