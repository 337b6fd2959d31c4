#pragma once

#include "core/graph/graph.h"

// The derivatives of the gamma functions, for floats.
namespace tensord::core {

// That of lgamma.
Value Digamma(Value x);

// Those of gammainc(a, x), in float64: for x, and for a.
Value GammaDensity(Value a, Value x);
Value GammaIncSlope(Value a, Value x);

}  // namespace tensord::core
