// The public CompiledModel.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/emitted_files.h"
#include "api/handles.h"
#include "api/report/report.h"
#include "base/file.h"
#include "base/status.h"
#include "ir/exec/kiln_file.h"

namespace kiln {

std::vector<TensorInfo> detail::InfoOf(std::span<const exec::Port> ports) {
  std::vector<TensorInfo> infos;
  for (const auto& [name, type, dimensions] : ports) {
    Shape shape;
    std::vector<std::string> names(type.shape.size());
    for (const int64_t size : type.shape) shape.push_back(std::max(size, ir::kUnknownDim));
    for (const auto& [axis, open] : dimensions) {
      if (!ir::IsKnown(type.shape[axis])) names[axis] = open.name;
    }
    infos.push_back({name, static_cast<DataType>(type.dtype),
                     type.ranked ? std::optional(shape) : std::nullopt, std::move(names)});
  }
  return infos;
}

CompiledModel CompiledModel::Load(const std::filesystem::path& path,
                                  const std::vector<std::filesystem::path>& plugins) {
  auto state = std::make_shared<detail::CompiledModelState>(detail::CompiledModelState{
      detail::Must(api::Compiled::Read(path, detail::Must(api::LoadPlugins(plugins))))});
  for (const std::filesystem::path& plugin : plugins)
    state->sources.push_back(ResolvedPath(plugin));
  return CompiledModel(std::move(state));
}

void CompiledModel::Save(const std::filesystem::path& path) const {
  const FileId target(path);
  for (const std::filesystem::path& source : state_->sources) {
    if (FileId(source) == target) {
      detail::Must(Invalid("saving to ", path.string(), " would overwrite ", source.string(),
                           ", which the model was made from"));
    }
  }
  detail::Must(exec::WriteKilnFile(state_->executable, path));
}

std::vector<TensorInfo> CompiledModel::inputs() const {
  return detail::InfoOf(state_->executable.host.inputs);
}
std::vector<TensorInfo> CompiledModel::outputs() const {
  return detail::InfoOf(state_->executable.host.outputs);
}

ModelMetadata CompiledModel::metadata() const {
  const ir::ModelMetadata& own = state_->executable.metadata;
  return {own.producer_name,     own.graph_name, own.domain, own.description,
          own.graph_description, own.version,    own.custom};
}

std::vector<std::pair<std::string, double>> CompiledModel::pass_times() const {
  return state_->pass_times;
}

std::vector<std::string> CompiledModel::Emit(const std::filesystem::path& folder) const {
  api::EmittedFiles files = detail::Must(api::EmitFiles(state_->executable));
  detail::Must(api::WriteFiles(files, folder));
  return std::move(files.left_out);
}

std::string CompiledModel::Inspect() const {
  return api::JsonText(api::ModelReport(state_->executable));
}

}  // namespace kiln
