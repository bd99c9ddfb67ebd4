// Seeing through what exporters do to keys and values before a product.
#ifndef KILN_LOWERING_GRAPH_ATTENTION_HEADS_H_
#define KILN_LOWERING_GRAPH_ATTENTION_HEADS_H_

#include <cstdint>

#include "lowering/graph/rewriter.h"

namespace kiln::lowering {

// For keys or values of rank 4: undoes a swap of the last two axes by way of reshapes, which
// changes `axes`, and a repeat of heads for those of the queries.
ir::ValueId UnwrappedHeads(Rewriter& rewriter, ir::ValueId value, int64_t query_heads,
                           ir::Dims& axes);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_ATTENTION_HEADS_H_
