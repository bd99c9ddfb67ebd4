// What the users of a float do with it, as far as that bears on the type that it is stored in.
#ifndef KILN_LOWERING_GRAPH_VALUE_NEEDS_H_
#define KILN_LOWERING_GRAPH_VALUE_NEEDS_H_

#include <vector>

#include "ir/graph.h"

namespace kiln::lowering {

struct Needs {
  bool exact = false;      // It decides a shape, an index, a bias, a scale or a mask.
  bool angle = false;      // A sine or a cosine takes it, so its absolute error counts.
  bool divisor = false;    // It divides or is raised to a power, so it must not underflow.
  bool logarithm = false;  // Likewise, and it is often a product that spans many magnitudes.
  bool amplified = false;  // It may be scaled up so far that an underflow would show.
  bool logits = false;     // A softmax takes it, so its absolute error counts.
  bool maskable = false;   // Its user, such as a maximum, is blind to very low elements.

  bool wide() const { return exact || angle || divisor || logarithm; }
  void Add(const Needs& other);
  bool operator==(const Needs&) const = default;
};

// What the node itself needs of each input, whatever is needed of its result.
std::vector<Needs> NeedsOf(const ir::Graph& graph, const ir::Node& node);

// None unless the node is elementwise.
std::vector<ir::Term> TermsOf(const ir::Node& node);

// Whether it is a conv, a matmul or attention.
bool IsCubeOp(const ir::Node& node);

// Biases, scales and masks, which kernels apply in float32.
bool StaysWide(const ir::Node& node, size_t input);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_VALUE_NEEDS_H_
