// Language models.

#include "api/handles.h"
#include "api/llm/llm.h"
#include "tools/python/binding.h"

namespace kiln::python {

void BindLlm(py::module_& module) {
  using api::llm::Request;
  py::class_<Request>(module, "LlmRequest")
      .def(py::init())
      .def_readwrite("model", &Request::model)
      .def_readwrite("target", &Request::target)
      .def_readwrite("target_overrides", &Request::target_overrides)
      .def_readwrite("precision", &Request::precision)
      .def_readwrite("weights", &Request::weights)
      .def_readwrite("chips", &Request::chips)
      .def_readwrite("batch", &Request::batch)
      .def_readwrite("prompt_tokens", &Request::prompt_tokens)
      .def_readwrite("new_tokens", &Request::new_tokens)
      .def_readwrite("prompt_ids", &Request::prompt_ids)
      .def_readwrite("whole", &Request::whole);
  module.def("llm", [](Request request, int threads, bool sanitize) {
    request.device = {.threads = threads, .sanitize = sanitize};
    return Interruptibly([&](const std::stop_token& stop) {
      Progress progress;
      const std::stop_callback on_stop(stop, [&] { progress.Stop(); });
      return detail::Must(api::llm::Run(request, progress)).report;
    });
  });
}

}  // namespace kiln::python
