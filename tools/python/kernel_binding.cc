// Hand-written kernels, through the public C++ interface.
#include "kiln/kernel.h"
#include "tools/python/binding.h"

namespace kiln::python {

void BindKernels(py::module_& module) {
  py::class_<KernelRunOptions>(module, "KernelRunOptions")
      .def(py::init())
      .def_readwrite("fields", &KernelRunOptions::fields)
      .def_readwrite("float_fields", &KernelRunOptions::float_fields)
      .def_readwrite("via", &KernelRunOptions::via)
      .def_readwrite("warm_l2", &KernelRunOptions::warm_l2)
      .def_readwrite("blocks", &KernelRunOptions::blocks)
      .def_readwrite("threads", &KernelRunOptions::threads)
      .def_readwrite("sanitize", &KernelRunOptions::sanitize)
      .def_readwrite("timing_only", &KernelRunOptions::timing_only)
      .def_readwrite("max_cycles", &KernelRunOptions::max_cycles)
      .def_readwrite("trace", &KernelRunOptions::trace)
      .def_readwrite("allow_hazards", &KernelRunOptions::allow_hazards);
  py::class_<KernelRun>(module, "KernelRun")
      .def_readonly("outputs", &KernelRun::outputs)
      .def_property_readonly("report", [](const KernelRun& self) { return self.report.json; })
      .def_readonly("trace", &KernelRun::trace)
      .def_readonly("page", &KernelRun::page);
  py::class_<Kernel>(module, "Kernel")
      .def(py::init([](const std::string& text, const std::string& target,
                       const std::string& overrides, bool in_order,
                       const std::map<std::string, int64_t>& parameters) {
        const py::gil_scoped_release released;
        return Kernel(text, {target, overrides, in_order, parameters});
      }))
      .def("inputs", &Kernel::inputs)
      .def("text", &Kernel::text)
      .def("warnings", &Kernel::warnings)
      .def("emit", &Kernel::Emit)
      .def("time",
           [](const Kernel& self, const KernelRunOptions& options) {
             return Interruptibly(
                 [&](const std::stop_token& stop) { return self.Time(options, stop); });
           })
      .def("run", [](const Kernel& self, const std::vector<Tensor>& inputs,
                     const KernelRunOptions& options) {
        return Interruptibly(
            [&](const std::stop_token& stop) { return self.Run(inputs, options, stop); });
      });
}

}  // namespace kiln::python
