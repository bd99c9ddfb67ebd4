// In how many parts each layer should take a batch of images. More parts keep the images in L2, but
// read the weights again, pay for more launches, and fill the cores less evenly.
#ifndef KILN_LOWERING_GRAPH_SLICING_COST_H_
#define KILN_LOWERING_GRAPH_SLICING_COST_H_

#include <cstdint>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "ir/tile/chip.h"

namespace kiln::lowering {

// Whether this input of the node has a part for each image.
bool IsBatched(const ir::Graph& graph, const ir::Node& node, size_t input);

// The count for each node, such that their estimated time is least. The nodes are static, and each
// treats the images of one batch by themselves.
std::vector<int64_t> ChooseParts(const ir::Graph& graph, std::span<const ir::Node> nodes,
                                 const tile::Chip& chip);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_SLICING_COST_H_
