load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//tools:__subpackages__",
])

# The page up to its data, as a C++ string.
genrule(
    name = "page_inc",
    srcs = [
        "page.html",
        "page.css",
        "common.js",
        "summary.js",
        "totals.js",
        "timeline.js",
        "table.js",
        "roofline.js",
        "memory.js",
        "kernel.js",
    ],
    outs = ["page.inc"],
    cmd = """{
      echo -n 'R"page('; cat $(location page.html)
      echo '<style>'; cat $(location page.css)
      echo '</style><script type="module">'; cat $(location common.js)
      for f in $(SRCS); do case $$f in *common.js) ;; *.js) cat $$f;; esac; done
      echo '</script>)page"'
    } >$@""",
)

cc_library(
    name = "page",
    srcs = ["page.cc"],
    hdrs = ["page.h"],
    textual_hdrs = ["page.inc"],
    deps = [
        "//api:devices",
        "//api/report",
        "//api/report:bottleneck",
        "//api/report:kernel_report",
        "//ir:storage",
        "//ir/exec:footprint",
        "//ir/exec:gears",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)
