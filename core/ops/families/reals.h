#pragma once

#include "core/graph/arithmetic.h"
#include "core/graph/graph.h"

// Keras's dtype rule for its newer ops: 64-bit integers become float64, and other integers and bool floatx.
namespace tensord::core {

inline DType RealTypeFor(const Graph& graph, DType dtype) {
  if (IsFloat(dtype)) return dtype;
  return SizeOf(dtype) == SizeOf(DType::kFloat64) ? DType::kFloat64 : graph.settings().floatx;
}

inline Value ToReal(Value x) { return Cast(x, RealTypeFor(x.graph(), x.dtype())); }

// The op for a formula of several steps, which it rounds only once.
template <auto kFormula, class... Parameters>
Value OfReal(Value x, const Parameters&... parameters) {
  x = ToReal(x);
  return Cast(kFormula(Widen(x), parameters...), x.dtype());
}

// The same for two operands, which promote. The first knows its graph.
template <auto kFormula, class... Parameters>
Value OfReals(const Operand& x1, const Operand& x2, const Parameters&... parameters) {
  Graph& graph = *x1.graph();
  const DType dtype = RealTypeFor(graph, CommonType({x1, x2}));
  return Cast(kFormula(Widen(Cast(graph, x1, dtype)), Widen(Cast(graph, x2, dtype)), parameters...), dtype);
}

}  // namespace tensord::core
