#include "api/model_source.h"

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/status.h"
#include "base/suggest.h"
#include "ir/exec/gears.h"
#include "ir/exec/kiln_file.h"
#include "ir/inference.h"
#include "ir/onnx/outline.h"
#include "ir/scanner.h"
#include "ir/text.h"
#include "lowering/graph/kept_types.h"
#include "lowering/graph/state.h"

namespace kiln::api {
namespace {

bool IsGraphText(const std::filesystem::path& path) {
  if (path.extension() == ".graph") return true;
  constexpr int64_t kMostCommentBytes = 1 << 20;  // Before the first word.
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return false;
  const std::string start = file->ReadStart(kMostCommentBytes).value_or("");
  const absl::string_view word = ir::Scanner(WithoutByteOrderMark(start)).PeekWord();
  return word == "input" || word == "const";
}

std::vector<std::string> NodeNames(const ir::Graph& whole) {
  std::vector<std::string> names;
  std::vector<const ir::Graph*> graphs = {&whole};
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const ir::Node& node : graphs[i]->body.nodes) {
      names.push_back(node.name);
      for (const ir::Graph& subgraph : node.subgraphs) graphs.push_back(&subgraph);
    }
  }
  return names;
}

// Gives the input's open dimensions the known sizes of `shape`.
absl::Status Narrow(exec::Port& input, const ir::Dims& shape) {
  ir::TensorType& type = input.type;
  if (!type.ranked) type = {type.dtype, ir::Dims(shape.size(), ir::kUnknownDim)};
  const auto agree = [](int64_t a, int64_t b) {
    return a == b || !ir::IsKnown(a) || !ir::IsKnown(b);
  };
  const std::string place = absl::StrCat("input \"", input.name, "\"");
  if (!std::ranges::equal(type.shape, shape, agree)) {
    return Invalid(place, " has the wrong shape: the model needs ", exec::TypeText(input),
                   ", but was given ", ir::ToString({type.dtype, shape}));
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (ir::IsKnown(shape[axis])) type.shape[axis] = shape[axis];
  }
  return Annotate(ir::CheckType(type), place);
}

absl::Status CheckRanges(const exec::Port& input) {
  for (const auto& [axis, open] : input.dimensions) {
    if (const int64_t size = input.type.shape[axis];
        ir::IsKnown(size) && (size < open.least || size > open.most))
      return Invalid("input \"", input.name, "\" has the size ", size, " along axis ", axis,
                     ", which is outside its range ", open.least, "~", open.most);
  }
  return absl::OkStatus();
}

void NameDimensions(std::span<const std::string> names, exec::Port& port) {
  for (int axis = 0; names.size() == port.type.shape.size() && axis < port.type.rank(); ++axis) {
    if (!names[axis].empty() && !ir::IsKnown(port.type.shape[axis]))
      port.dimensions[axis].name = names[axis];
  }
}

}  // namespace

absl::Status FixDimension(std::vector<exec::Port>& inputs, const std::string& name, int64_t size) {
  std::set<std::string> names;
  for (exec::Port& input : inputs) {
    ir::Dims shape = input.type.shape;
    for (const auto& [axis, open] : input.dimensions) {
      if (!open.name.empty()) names.insert(open.name);
      if (open.name == name && ir::IsKnown(size)) shape[axis] = size;
    }
    if (input.type.ranked) KILN_RETURN_IF_ERROR(Narrow(input, shape));
  }
  if (names.contains(name)) return absl::OkStatus();
  return Invalid("no input has a dimension \"", name, "\"; the model names ",
                 names.empty() ? "none" : absl::StrJoin(names, ", "), DidYouMean(name, names));
}

absl::Status FixShape(std::vector<exec::Port>& inputs, const std::string& name,
                      const ir::Dims& shape) {
  KILN_ASSIGN_OR_RETURN(const size_t input, exec::FindPort(inputs, name));
  return Narrow(inputs[input], shape);
}

std::vector<std::filesystem::path> FilesOfModel(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> files = {path};
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return files;
  // Whoever loads the model reports a file that cannot be opened.
  if (const absl::StatusOr<ir::OnnxOutline> outline = ir::OutlineOfModel(path); outline.ok())
    files.insert(files.end(), outline->external_data.begin(), outline->external_data.end());
  return files;
}

ModelSource::ModelSource(std::filesystem::path path, Contents contents)
    : path_(std::move(path)), contents_(std::move(contents)) {
  if (const auto* graph = std::get_if<ir::Graph>(&contents_)) {
    for (const ir::ValueId id : graph->body.inputs) {
      inputs_.push_back({(*graph)[id].name, (*graph)[id].type});
    }
  } else {
    for (const ir::OnnxInput& input : std::get<ir::OnnxModel>(contents_).inputs()) {
      inputs_.push_back({input.name, input.type});
      NameDimensions(std::get<ir::OnnxModel>(contents_).dimension_names().at(input.name),
                     inputs_.back());
    }
  }
}

absl::StatusOr<ModelSource> ModelSource::Load(const std::filesystem::path& path,
                                              const InputShapes& shapes, const ir::OpRegistry& ops,
                                              bool no_weights) {
  if (exec::IsKilnFile(path)) {
    return Invalid(path.string(), ": this file is already compiled; give the model it came from");
  }
  if (path.extension() == ".tile") {
    return Invalid(path.string(), ": this is not a model; `kiln sim` runs a kernel");
  }
  Contents contents;
  if (IsGraphText(path)) {
    KILN_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
    KILN_ASSIGN_OR_RETURN(contents, Annotate(ir::ParseGraph(text, ops), path.string()));
  } else {
    KILN_ASSIGN_OR_RETURN(contents, ir::OnnxModel::Load(path, ops, no_weights));
  }
  ModelSource source(path, std::move(contents));
  source.gears_ = shapes.gears;
  for (const auto& [name, shape] : shapes.listed) {
    KILN_RETURN_IF_ERROR(Annotate(source.SetShape(name, shape), path.string() + ": --input_shape"));
  }
  for (const auto& [name, size] : shapes.dims) {
    KILN_RETURN_IF_ERROR(
        Annotate(FixDimension(source.inputs_, name, size), path.string() + ": --dims"));
    if (!ir::IsKnown(size)) source.open_names_.push_back(name);
    source.opened_ |= !ir::IsKnown(size);
  }
  for (const SizeRange& range : shapes.ranges)
    KILN_RETURN_IF_ERROR(Annotate(source.SetRange(range), path.string()));
  return source;
}

absl::Status ModelSource::HideState(std::span<const std::string> pairs) {
  const auto is_among = [](std::span<const std::string> some) {
    return [some](const exec::Port& input) {
      return lowering::StateOutputOf(some, input.name).has_value();
    };
  };
  for (const std::string& pair : pairs) {
    if (std::ranges::none_of(inputs_, is_among({&pair, 1})))
      return Invalid(path_.string(), ": state has \"", pair,
                     "\", which is not IN:OUT for any input");
  }
  std::ranges::copy_if(inputs_, std::back_inserter(states_), is_among(pairs));
  std::erase_if(inputs_, is_among(pairs));
  return absl::OkStatus();
}

absl::Status ModelSource::AddOutputs(std::span<const std::string> names) {
  if (names.empty()) return absl::OkStatus();
  auto* const graph = std::get_if<ir::Graph>(&contents_);
  std::vector<std::string> known;
  if (graph == nullptr) {
    known = std::get<ir::OnnxModel>(contents_).ResultNames();
  } else {
    for (const ir::Value& value : graph->values) known.push_back(value.name);
  }
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end())
      return Invalid(path_.string(), ": no node has a result \"", name, "\"",
                     DidYouMean(name, known));
    if (graph != nullptr)
      ir::AddOutput(*graph, name, static_cast<ir::ValueId>(found - known.begin()));
  }
  extra_outputs_.insert(extra_outputs_.end(), names.begin(), names.end());
  return absl::OkStatus();
}

absl::Status ModelSource::SetRange(const SizeRange& range) {
  KILN_ASSIGN_OR_RETURN(const size_t index, exec::FindPort(inputs_, range.input));
  exec::Port& input = inputs_[index];
  if (range.axis < 0 || range.axis >= input.type.rank() || range.least > range.most) {
    return Invalid("the range ", range.least, "~", range.most, " for axis ", range.axis,
                   " does not suit input \"", input.name, "\", which is ", exec::TypeText(input));
  }
  input.dimensions[range.axis].least = range.least;
  input.dimensions[range.axis].most = range.most;
  opened_ = true;
  return absl::OkStatus();
}

std::span<const std::string> ModelSource::defaulted_inputs() const {
  const auto* model = std::get_if<ir::OnnxModel>(&contents_);
  return model == nullptr ? std::span<const std::string>() : model->defaulted_inputs();
}

std::optional<std::string> ModelSource::Note() const {
  const auto* model = std::get_if<ir::OnnxModel>(&contents_);
  if (model == nullptr || model->opset() <= ir::kNewestOpset) return std::nullopt;
  return absl::StrCat(path_.string(), ": the model has opset ", model->opset(),
                      ", and is read as opset ", ir::kNewestOpset, ", the newest that Kiln knows");
}

// A mistyped name would leave its node narrowed, with no sign of it.
absl::Status ModelSource::CheckKeptNames(const lowering::CompileOptions& options) const {
  // An optimiser may add nodes, with names of its own.
  if (options.graph.keep_dtype.empty() || !options.extensions.optimizers().empty())
    return absl::OkStatus();
  const auto* graph = std::get_if<ir::Graph>(&contents_);
  const std::vector<std::string> names =
      graph != nullptr ? NodeNames(*graph) : std::get<ir::OnnxModel>(contents_).NodeNames();
  for (const std::string& pattern : options.graph.keep_dtype) {
    if (std::ranges::any_of(names, [&](const std::string& name) {
          return lowering::MatchesNodeName(pattern, name);
        }))
      continue;
    return Invalid(path_.string(), ": keep_dtype has \"", pattern, "\", but no node has that name",
                   DidYouMean(pattern, names));
  }
  return absl::OkStatus();
}

absl::Status ModelSource::SetShape(const std::string& name, const ir::Dims& shape) {
  listed_.push_back(name);
  for (auto& [own_name, type, dimensions] : inputs_) {
    for (size_t axis = 0; own_name == name && axis < std::min(shape.size(), type.shape.size());
         ++axis) {
      if (!ir::IsKnown(shape[axis]) && ir::IsKnown(type.shape[axis]))
        type.shape[axis] = ir::kUnknownDim;
    }
  }
  opened_ |= !std::ranges::all_of(shape, ir::IsKnown);
  return FixShape(inputs_, name, shape);
}

absl::Status ModelSource::SpecialiseFor(std::span<const ir::Tensor> tensors) {
  if (serves_many_shapes()) return absl::OkStatus();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    KILN_RETURN_IF_ERROR(Annotate(Narrow(inputs_[i], tensors[i].type().shape), path_.string()));
  }
  return absl::OkStatus();
}

absl::StatusOr<ir::Graph> ModelSource::ToGraph() && {
  for (const exec::Port& input : inputs_)
    KILN_RETURN_IF_ERROR(Annotate(CheckRanges(input), path_.string()));
  Contents contents = std::move(contents_);
  inputs_.insert(inputs_.end(), states_.begin(), states_.end());
  if (auto* graph = std::get_if<ir::Graph>(&contents)) {
    // Inputs of one name keep their order.
    for (const ir::ValueId id : graph->body.inputs) {
      const auto port = std::ranges::find(inputs_, (*graph)[id].name, &exec::Port::name);
      (*graph)[id].type = port->type;
      inputs_.erase(port);
    }
    KILN_RETURN_IF_ERROR(Annotate(ir::Retype(*graph), path_.string()));
    return std::move(*graph);
  }
  ir::ImportOptions options{.batch_size = batch_size_, .extra_outputs = extra_outputs_};
  for (const exec::Port& input : inputs_) options.input_types[input.name] = input.type;
  return std::get<ir::OnnxModel>(contents).Import(options);
}

absl::StatusOr<ir::Graph> ModelSource::GraphOfGear(const ir::Dims& group) const {
  ModelSource gear = *this;
  // The first sizes of a group go to the open names, and the rest to any axes that are still open.
  const size_t named = gears_.kind == GearList::Kind::kDims ? open_names_.size() : 0;
  if (group.size() < named) {
    return Invalid(path_.string(), ": --dims has ", named, " open sizes, but the group ",
                   ir::ShapeToString(group), " has ", group.size());
  }
  for (size_t i = 0; i < named; ++i)
    KILN_RETURN_IF_ERROR(
        Annotate(FixDimension(gear.inputs_, open_names_[i], group[i]), path_.string()));
  std::vector<InputShape> shapes;
  for (const exec::Port& input : gear.inputs_) {
    if (input.type.ranked && !input.type.is_static())
      shapes.push_back({input.name, input.type.shape});
  }
  std::ranges::stable_sort(shapes, {}, [&](const InputShape& input) {
    return std::ranges::find(listed_, input.name) - listed_.begin();
  });
  if (named == 0 || !shapes.empty() || group.size() > named) {
    const ir::Dims rest(group.begin() + named, group.end());
    const std::string place =
        named == 0 ? path_.string() : absl::StrCat(path_.string(), ": beside the names of --dims");
    KILN_ASSIGN_OR_RETURN(shapes,
                          Annotate(ShapesOfGear(std::move(shapes), gears_.kind, rest), place));
  }
  if (gears_.kind == GearList::Kind::kBatchSize) gear.batch_size_ = group[0];
  for (const auto& [name, shape] : shapes) {
    KILN_RETURN_IF_ERROR(Annotate(gear.SetShape(name, shape), path_.string()));
  }
  const std::string title = absl::StrCat("in the gear for ", exec::Describe(gear.inputs_));
  return Annotate(std::move(gear).ToGraph(), title);
}

absl::StatusOr<exec::Executable> ModelSource::Compile(const lowering::CompileOptions& options) && {
  KILN_RETURN_IF_ERROR(CheckKeptNames(options));
  const std::string path = path_.string();
  const std::vector<std::string> defaulted(defaulted_inputs().begin(), defaulted_inputs().end());
  const std::vector<exec::Port> inputs = inputs_;
  const std::vector<std::string> extra = extra_outputs_;
  // The source is gone by the time that its outputs are known.
  std::map<std::string, std::vector<std::string>> names;
  ir::ModelMetadata metadata;
  if (const auto* model = std::get_if<ir::OnnxModel>(&contents_)) {
    names = model->dimension_names();
    metadata = model->metadata();
  }
  absl::Status imported;  // Its errors have the path already.
  const auto graph_of = [&](size_t gear) {
    absl::StatusOr<ir::Graph> graph =
        has_gears() ? GraphOfGear(gears_.groups[gear]) : std::move(*this).ToGraph();
    imported = graph.status();
    return graph;
  };
  absl::StatusOr<exec::Executable> executable =
      lowering::CompileGears(std::max<size_t>(gears_.groups.size(), 1), graph_of, options);
  KILN_RETURN_IF_ERROR(imported);
  if (!executable.ok()) return Annotate(executable.status(), path);
  for (const std::string& name : extra) {
    if (std::ranges::count(executable->host.outputs, name, &exec::Port::name) == 0)
      return Invalid(path, ": extra_outputs has \"", name, "\", which is a state");
  }
  executable->defaulted_inputs = defaulted;
  executable->metadata = std::move(metadata);
  for (size_t i = 0; i < inputs.size(); ++i)
    executable->host.inputs[i].dimensions = inputs[i].dimensions;
  for (exec::Port& output : executable->host.outputs) NameDimensions(names[output.name], output);
  return executable;
}

}  // namespace kiln::api
