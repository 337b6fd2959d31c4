#pragma once

#include "core/graph/graph.h"

namespace tensord::core {

// Another formula for `y` that costs less, or nothing. It gives the same bits, but for the sign of a zero, and has no
// regard for gradients: so it is for a finished graph, whose sizes are known.
Value CheaperForm(Value y);

}  // namespace tensord::core
