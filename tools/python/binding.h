// What the parts of the extension module share. The package `kiln` is its only user.
#ifndef KILN_TOOLS_PYTHON_BINDING_H_
#define KILN_TOOLS_PYTHON_BINDING_H_

#include <chrono>
#include <future>
#include <stop_token>

#include "pybind11/pybind11.h"
#include "pybind11/stl.h"
#include "pybind11/stl/filesystem.h"

namespace kiln::python {

namespace py = pybind11;

// Runs work(stop_token) on a thread of its own, without the GIL. If a signal's handler raises, as
// Ctrl-C's does, the work is stopped and awaited first.
template <typename Work>
auto Interruptibly(const Work& work) {
  const py::gil_scoped_release released;
  std::stop_source stop;
  auto result = std::async(std::launch::async, work, stop.get_token());
  while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() == 0) continue;
    stop.request_stop();
    throw py::error_already_set();
  }
  return result.get();
}

void BindModels(py::module_& module);
void BindKernels(py::module_& module);
void BindAscendC(py::module_& module);
void BindLlm(py::module_& module);
void BindPlanner(py::module_& module);

}  // namespace kiln::python

#endif  // KILN_TOOLS_PYTHON_BINDING_H_
