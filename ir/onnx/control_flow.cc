#include "ir/onnx/control_flow.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/status.h"
#include "ir/ops/control_ops.h"

namespace kiln::ir {
namespace {

using Subgraph = std::shared_ptr<const OnnxGraph>;

absl::StatusOr<const OnnxGraph*> SubgraphOf(NodeImporter& n, absl::string_view name) {
  if (const auto subgraph = n.Find<Subgraph>(name)) return subgraph->get();
  return Invalid("attribute \"", name, "\" must be a graph");
}

// A branch with the result types of `other` that ends the run with this error.
OpenSubgraph FailingBranch(const absl::Status& error, const Graph& other) {
  OpenSubgraph branch;
  GraphBuilder builder(branch.graph, Folding::kNever);
  builder.set_node_name("impossible branch");
  for (const ValueId result : other.body.outputs) {
    branch.graph.body.outputs.push_back(builder.Add(
        ops::kFail, {},
        ops::FailAttributes{std::string(error.message()), ToString(other[result].type)}));
  }
  return branch;
}

Items AsItems(const Values& values) {
  Items items;
  for (const ValueId value : values) items.push_back({value});
  return items;
}

}  // namespace

absl::StatusOr<Items> ControlFlow::Import(NodeImporter& n) {
  const std::string& type = n.node().type;
  return type == "If"     ? ImportIf(n)
         : type == "Loop" ? ImportLoop(n)
         : type == "Scan" ? ImportScan(n)
                          : ImportSequenceMap(n);
}

absl::StatusOr<Items> ControlFlow::Inline(const OnnxGraph& source, const Items& inputs) {
  inlined_ += std::ssize(source.nodes) + 1;
  if (inlined_ > kMaxNodes) return Exhausted("unrolling gives over ", kMaxNodes, " nodes");
  KILN_RETURN_IF_ERROR(names_.scopes().OpenInPlace());
  absl::StatusOr<Items> results = add_graph_(source, inputs);
  names_.scopes().CloseInPlace();
  return results;
}

absl::StatusOr<OpenSubgraph> ControlFlow::ImportSubgraph(
    const OnnxGraph& source, absl::FunctionRef<absl::StatusOr<Values>()> make_inputs) {
  KILN_RETURN_IF_ERROR(names_.scopes().Open());
  ++open_subgraphs_;
  const absl::StatusOr<Values> inputs = make_inputs();
  const absl::StatusOr<Items> outputs =
      inputs.ok() ? add_graph_(source, AsItems(*inputs)) : inputs.status();
  --open_subgraphs_;
  OpenSubgraph subgraph = names_.scopes().Close();
  KILN_RETURN_IF_ERROR(outputs.status());
  for (size_t i = 0; i < outputs->size(); ++i) {
    KILN_ASSIGN_OR_RETURN(subgraph.graph.body.outputs.emplace_back(),
                          TensorIn((*outputs)[i], source.outputs[i]));
  }
  return subgraph;
}

Values ControlFlow::AddNode(NodeImporter& n, Node node, std::vector<OpenSubgraph> subgraphs) {
  AttachSubgraphs(graph(), node, std::move(subgraphs));
  for (Graph& subgraph : node.subgraphs) RemoveUnused(subgraph);
  return n.AddNode(std::move(node), n.output_count());
}

absl::StatusOr<Items> ControlFlow::ImportIf(NodeImporter& n) {
  KILN_ASSIGN_OR_RETURN(const OnnxGraph* then_source, SubgraphOf(n, "then_branch"));
  KILN_ASSIGN_OR_RETURN(const OnnxGraph* else_source, SubgraphOf(n, "else_branch"));
  const ValueId condition = n.Input(0);
  if (const std::optional<Tensor> known = n.ConstantOf(condition)) {
    KILN_ASSIGN_OR_RETURN(const int64_t truth, ops::SingleNumber(*known));
    return Inline(truth != 0 ? *then_source : *else_source, {});
  }
  const auto none = [] { return Values(); };
  std::array imported = {ImportSubgraph(*then_source, none), ImportSubgraph(*else_source, none)};
  for (const size_t i : {0, 1}) {
    if (imported[i].ok()) continue;
    if (!absl::IsInvalidArgument(imported[i].status()) || !imported[1 - i].ok())
      return imported[i].status();
    imported[i] = FailingBranch(imported[i].status(), imported[1 - i]->graph);
  }
  std::vector<OpenSubgraph> branches;
  branches.reserve(imported.size());
  for (absl::StatusOr<OpenSubgraph>& branch : imported) branches.push_back(*std::move(branch));
  return AsItems(AddNode(n, {.op = &ops::kIf, .inputs = {condition}}, std::move(branches)));
}

// Importing folds what the types decide, so a body is imported again whenever it turns out to
// change the shape of a carried value.
absl::StatusOr<Values> ControlFlow::AddLoop(NodeImporter& n, Node node, const OnnxGraph& source,
                                            bool gives_condition, BodyInputs inputs) {
  std::vector<TensorType>& carried = carried_types_[&source];
  for (size_t i = 0; i + ops::kFirstCarried < node.inputs.size(); ++i) {
    const TensorType type = n.TypeOf(node.inputs[i + ops::kFirstCarried]);
    if (i == carried.size()) carried.push_back(type);
    carried[i] = Join(type, carried[i]);
  }
  node.attributes = Encode(ops::LoopAttributes{std::ssize(carried)});
  const auto make_inputs = [&] {
    Values& own = graph().body.inputs;
    own.push_back(graph().AddValue("", {DType::kI64}));
    for (const TensorType& type : carried) own.push_back(graph().AddValue("", type));
    return inputs(own[0], {own.begin() + 1, own.end()});
  };
  std::vector<OpenSubgraph> body(1);
  for (bool widened = true; std::exchange(widened, false);) {
    KILN_ASSIGN_OR_RETURN(body[0], ImportSubgraph(source, make_inputs));
    Graph& inner = body[0].graph;
    if (!gives_condition)
      inner.body.outputs.insert(inner.body.outputs.begin(),
                                GraphBuilder(inner, Folding::kNever).Number(DType::kBool, 1));
    for (size_t i = 0; i < carried.size() && i + 1 < inner.body.outputs.size(); ++i) {
      const TensorType joined = Join(carried[i], inner[inner.body.outputs[i + 1]].type);
      widened |= std::exchange(carried[i], joined) != joined;
    }
  }
  return AddNode(n, std::move(node), std::move(body));
}

absl::StatusOr<Items> ControlFlow::ImportLoop(NodeImporter& n) {
  KILN_ASSIGN_OR_RETURN(const OnnxGraph* source, SubgraphOf(n, "body"));
  Node node{.op = &ops::kLoop, .inputs = {n.OptionalInput(0), n.OptionalInput(1)}};
  for (size_t i = ops::kFirstCarried; i < n.inputs().size(); ++i) {
    if (!n.HasInput(i) && !n.node().inputs[i].empty()) return Unroll(n, *source);
    node.inputs.push_back(n.Input(i));
  }
  const auto inputs = [&](ValueId number, Values carried) {
    carried.insert(carried.begin(),
                   {number, GraphBuilder(graph(), Folding::kNever).Number(DType::kBool, 1)});
    return carried;
  };
  KILN_ASSIGN_OR_RETURN(const Values results, AddLoop(n, std::move(node), *source, true, inputs));
  return AsItems(results);
}

absl::StatusOr<Items> ControlFlow::Unroll(NodeImporter& n, const OnnxGraph& source) {
  const auto known = [&](ValueId value, absl::string_view role) -> absl::StatusOr<int64_t> {
    if (value == ValueId::kAbsent) return INT64_MAX;
    if (const std::optional<int64_t> number = n.KnownNumber(value)) return *number;
    return Unsupported("the loop carries a sequence, so its ", role,
                       " must be known when compiling; fixed input shapes may decide it");
  };
  KILN_ASSIGN_OR_RETURN(const int64_t count, known(n.OptionalInput(0), "count"));
  KILN_ASSIGN_OR_RETURN(int64_t go, known(n.OptionalInput(1), "condition"));
  Items carried;
  for (size_t i = ops::kFirstCarried; i < n.inputs().size(); ++i) carried.push_back(n.InputItem(i));
  if (source.outputs.size() <= carried.size()) return Invalid("the body has too few outputs");
  const int64_t first_scanned = std::ssize(carried) + 1;
  std::vector<Values> scans(source.outputs.size() - first_scanned);
  for (int64_t i = 0; i < count && go != 0; ++i) {
    if (i == kMaxSequenceLength)
      return Unsupported("a loop that carries a sequence runs at most ", kMaxSequenceLength,
                         " times");
    carried.insert(carried.begin(),
                   {{n.Number(DType::kI64, static_cast<double>(i))}, {n.Number(DType::kBool, 1)}});
    KILN_ASSIGN_OR_RETURN(const Items results, Inline(source, carried));
    KILN_ASSIGN_OR_RETURN(go, known(results[0].tensor, "condition"));
    carried.assign(results.begin() + 1, results.begin() + first_scanned);
    for (size_t j = first_scanned; j < results.size(); ++j) {
      KILN_ASSIGN_OR_RETURN(const ValueId scanned, TensorIn(results[j], source.outputs[j]));
      scans[j - first_scanned].push_back(n.Unsqueeze(scanned, {0}));
    }
  }
  for (const Values& scan : scans) {
    if (scan.empty())
      return Unsupported("the loop never runs, so the types of its scanned outputs are unknown");
    carried.push_back({n.Join(scan)});
  }
  return carried;
}

absl::StatusOr<Items> ControlFlow::ImportScan(NodeImporter& n) {
  if (n.opset() < 9)
    return Unsupported("Scan needs opset 9 or later; onnx.version_converter can raise it");
  KILN_ASSIGN_OR_RETURN(const OnnxGraph* source, SubgraphOf(n, "body"));
  const int64_t scanned = n.RequiredInt("num_scan_inputs");
  const int64_t states = std::ssize(n.inputs()) - scanned;
  if (scanned < 1 || states < 0)
    return Invalid("num_scan_inputs is ", scanned, ", but there are ", n.inputs().size(),
                   " inputs");
  const auto setting = [&](absl::string_view name, int64_t index) {
    const Dims list = n.Ints(name, {});
    return index < std::ssize(list) ? list[index] : 0;
  };
  // The scanned inputs get names, by which the body captures them. Each has its steps first.
  const auto name = [&](int64_t i) { return absl::StrCat(n.name(), "/steps ", i); };
  Values sequences;
  for (int64_t i = 0; i < scanned; ++i) {
    const ValueId given = n.Input(states + i);
    const int64_t axis = setting("scan_input_axes", i);
    const ValueId x = axis == 0 ? given : n.MoveAxis(given, n.Axis(axis, n.Rank(given)), 0);
    sequences.push_back(setting("scan_input_directions", i) != 0 ? n.Reverse(x, 0) : x);
  }
  const ValueId count = n.Sizes(sequences[0], 0, 1);
  Node node{.op = &ops::kLoop, .inputs = {count, ValueId::kAbsent}};
  for (int64_t i = 0; i < states; ++i) node.inputs.push_back(n.Input(i));
  KILN_RETURN_IF_ERROR(n.status());
  const auto inputs = [&](ValueId number, Values carried) -> absl::StatusOr<Values> {
    NodeImporter body(graph(), n.node(), n.opset(), {});
    for (int64_t i = 0; i < scanned; ++i) {
      KILN_ASSIGN_OR_RETURN(const Item steps, names_.Find(name(i)));
      carried.push_back(body.Gather(steps.tensor, number));
    }
    KILN_RETURN_IF_ERROR(body.status());
    return carried;
  };
  KILN_RETURN_IF_ERROR(names_.scopes().OpenInPlace());
  absl::Status defined;
  for (int64_t i = 0; i < scanned; ++i) defined.Update(names_.Define(name(i), Item{sequences[i]}));
  absl::StatusOr<Values> results =
      defined.ok() ? AddLoop(n, std::move(node), *source, false, inputs) : defined;
  names_.scopes().CloseInPlace();
  for (int64_t i = 0; results.ok() && states + i < std::ssize(*results); ++i) {
    ValueId& y = (*results)[states + i];
    y = n.ReshapeTo(y, {count, n.Sizes(y, 1)});
    if (setting("scan_output_directions", i) != 0) y = n.Reverse(y, 0);
    if (const int64_t axis = setting("scan_output_axes", i); axis != 0)
      y = n.MoveAxis(y, 0, n.Axis(axis, n.Rank(y)));
  }
  KILN_RETURN_IF_ERROR(results.status());
  return AsItems(*results);
}

absl::StatusOr<Items> ControlFlow::ImportSequenceMap(NodeImporter& n) {
  KILN_ASSIGN_OR_RETURN(const OnnxGraph* source, SubgraphOf(n, "body"));
  const size_t length = n.InputSequence(0).size();
  std::vector<Values> outputs(source->outputs.size());
  for (size_t position = 0; position < length; ++position) {
    Items inputs;
    for (size_t i = 0; i < n.inputs().size(); ++i) {
      const Values elements = n.HasInput(i) ? Values(length, n.Input(i)) : n.InputSequence(i);
      if (elements.size() != length) return Invalid("the sequences differ in length");
      inputs.push_back({elements[position]});
    }
    KILN_ASSIGN_OR_RETURN(const Items results, Inline(*source, inputs));
    for (size_t i = 0; i < results.size(); ++i) {
      KILN_ASSIGN_OR_RETURN(outputs[i].emplace_back(), TensorIn(results[i], source->outputs[i]));
    }
  }
  Items sequences;
  for (Values& elements : outputs) sequences.push_back({.sequence = std::move(elements)});
  return sequences;
}

}  // namespace kiln::ir
