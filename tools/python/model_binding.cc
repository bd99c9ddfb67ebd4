// Compiling and running models, through the public C++ interface.
#include <algorithm>
#include <variant>

#include "api/compilation.h"
#include "api/handles.h"
#include "api/option_text.h"
#include "ir/storage.h"
#include "kiln/compiler.h"
#include "tools/python/binding.h"

namespace kiln::python {
namespace {

DataType TypeNumbered(uint8_t number) {
  if (number > static_cast<uint8_t>(DataType::kF8E8M0)) throw Error("there is no such type");
  return static_cast<DataType>(number);
}

void BindTensors(py::module_& module) {
  py::class_<Tensor>(module, "Tensor", py::buffer_protocol())
      .def(py::init(
          [](uint8_t type, const Shape& shape) { return Tensor(TypeNumbered(type), shape); }))
      .def("to_host",
           [](const py::object& self) {
             // A borrowed tensor's own object is what keeps its owner alive.
             const auto& tensor = self.cast<const Tensor&>();
             return tensor.on_device() ? py::cast(tensor.ToHost()) : self;
           })
      .def_property_readonly("type",
                             [](const Tensor& self) { return static_cast<int>(self.type()); })
      .def_property_readonly("shape", &Tensor::shape)
      .def_buffer([](const Tensor& self) {
        return py::buffer_info(reinterpret_cast<uint8_t*>(self.bytes().data()),
                               std::ssize(self.bytes()));
      });
  module.def(
      "borrow",
      [](uint8_t number, const Shape& shape, uintptr_t address, const py::object& /*owner*/) {
        const DataType type = TypeNumbered(number);
        const auto bytes = static_cast<size_t>(ir::StorageBytes(detail::TypeOf(type, shape)));
        // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has addresses as integers.
        return Tensor::Borrow(type, shape, {reinterpret_cast<std::byte*>(address), bytes});
      },
      py::keep_alive<0, 4>());
  py::class_<TensorInfo>(module, "TensorInfo")
      .def_readonly("name", &TensorInfo::name)
      .def_property_readonly("type",
                             [](const TensorInfo& self) { return static_cast<int>(self.type); })
      .def_readonly("shape", &TensorInfo::shape)
      .def_readonly("dim_names", &TensorInfo::dim_names);
}

// A string is read as the flag's text would be. Anything else must have the member's own type.
void SetOption(CompileOptions& options, const std::string& name, const py::object& value) {
  const api::Option* option = api::FindOption(name);
  if (option == nullptr) throw Error("there is no option \"" + name + "\"");
  std::visit(
      [&]<typename Value>(Value CompileOptions::*member) {
        if (std::is_integral_v<Value> || !py::isinstance<py::str>(value)) {
          py::detail::make_caster<Value> caster;
          if (!caster.load(value, /*convert=*/true)) throw py::type_error(name);
          options.*member = py::detail::cast_op<Value>(std::move(caster));
        } else if (const absl::Status read =
                       api::SetFromText(*option, value.cast<std::string>(), options);
                   !read.ok()) {
          throw Error(name + ": " + std::string(read.message()));
        }
      },
      option->member);
}

// A model's texts need not be UTF-8.
py::tuple MetadataAsBytes(const CompiledModel& model) {
  const ModelMetadata own = model.metadata();
  const std::vector<py::bytes> texts = {own.producer_name, own.graph_name, own.domain,
                                        own.description, own.graph_description};
  const std::vector<std::pair<py::bytes, py::bytes>> custom(own.custom.begin(), own.custom.end());
  return py::make_tuple(texts, own.version, custom);
}

void BindCompiler(py::module_& module) {
  py::class_<CompileOptions>(module, "CompileOptions").def(py::init()).def("set", SetOption);
  module.def("option_names", [] {
    std::vector<std::string> names;
    for (const api::Option& option : api::Options()) names.emplace_back(option.name);
    return names;
  });
  py::class_<CompiledModel>(module, "CompiledModel")
      .def("save", &CompiledModel::Save, py::call_guard<py::gil_scoped_release>())
      .def("inputs", &CompiledModel::inputs)
      .def("outputs", &CompiledModel::outputs)
      .def("metadata", MetadataAsBytes)
      .def("inspect", &CompiledModel::Inspect)
      .def("emit", &CompiledModel::Emit, py::call_guard<py::gil_scoped_release>())
      .def("pass_times", &CompiledModel::pass_times);
  module.def("files_read", &api::FilesReadFor, py::call_guard<py::gil_scoped_release>());
  module.def("load", &CompiledModel::Load, py::call_guard<py::gil_scoped_release>());
  module.def("compile", [](const std::filesystem::path& model, const CompileOptions& options) {
    return Interruptibly(
        [&](const std::stop_token& stop) { return Compile(model, options, stop); });
  });
}

void BindComparison(py::module_& module) {
  using Mismatch = Comparison::Mismatch;
  py::class_<Mismatch>(module, "Mismatch")
      .def_readonly("node", &Mismatch::node)
      .def_readonly("value", &Mismatch::value)
      .def_readonly("error", &Mismatch::error);
  py::class_<Comparison>(module, "Comparison")
      .def_readonly("compared", &Comparison::compared)
      .def_readonly("first_mismatch", &Comparison::first_mismatch);
  module.def("inputs_of", &InputsOf, py::call_guard<py::gil_scoped_release>());
  module.def("compare", [](const std::filesystem::path& model, const Tensors& inputs,
                           const CompileOptions& options, int threads, bool sanitize,
                           std::optional<double> rtol, std::optional<double> atol) {
    const CompareOptions compare{{options.device, threads, sanitize}, rtol, atol};
    return Interruptibly([&](const std::stop_token& stop) {
      return Compare(model, inputs, options, compare, stop);
    });
  });
}

}  // namespace

void BindModels(py::module_& module) {
  BindTensors(module);
  BindCompiler(module);
  BindComparison(module);
  py::class_<Device>(module, "Device")
      .def(py::init([](const CompiledModel& compiled, const std::string& name, int threads,
                       bool sanitize, int64_t max_cycles, bool trace, const std::string& via,
                       bool auto_sync, bool warm_l2) {
        const py::gil_scoped_release released;
        return Device(compiled, DeviceOptions{name, threads, sanitize, max_cycles, trace, via,
                                              auto_sync, warm_l2});
      }))
      .def("allocate", [](const Device& self, uint8_t type,
                          const Shape& shape) { return self.Allocate(TypeNumbered(type), shape); })
      .def("upload", &Device::Upload, py::call_guard<py::gil_scoped_release>())
      .def("find_leaks", [](const Device& self) {
        std::vector<std::string> messages;
        for (const Report::Hazard& leak : self.FindLeaks()) messages.push_back(leak.message);
        return messages;
      });
  module.def("count_boards", &detail::CountBoards, py::call_guard<py::gil_scoped_release>());
  py::class_<Model>(module, "Model")
      .def(py::init([](const CompiledModel& compiled, const Device& device) {
        const py::gil_scoped_release released;
        return Model(compiled, device);
      }));
  py::class_<Session>(module, "Session")
      .def(py::init([](const Model& model, bool timing_only, uint64_t seed) {
        return Session(model, {timing_only, seed});
      }))
      .def("run",
           [](const Session& self, const Tensors& inputs, const Tensors& into) {
             return Interruptibly(
                 [&](const std::stop_token& stop) { return self.Run(inputs, into, stop); });
           })
      .def("reset_state", &Session::ResetState, py::call_guard<py::gil_scoped_release>())
      .def("trace", &Session::Trace, py::call_guard<py::gil_scoped_release>())
      .def("page", &Session::Page, py::call_guard<py::gil_scoped_release>())
      .def(
          "report", [](const Session& self) { return self.report().json; },
          py::call_guard<py::gil_scoped_release>());
}

}  // namespace kiln::python
