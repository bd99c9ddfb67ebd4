// The extension module. Arrays cross as buffers, so it works with any NumPy.
#include "kiln/runtime.h"
#include "tools/python/binding.h"

PYBIND11_MODULE(_kiln, module) {
  const auto& error =
      pybind11::register_exception<kiln::Error>(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "kiln";
  kiln::python::BindModels(module);
  kiln::python::BindKernels(module);
  kiln::python::BindAscendC(module);
  kiln::python::BindLlm(module);
  kiln::python::BindPlanner(module);
}
