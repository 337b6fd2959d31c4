#pragma once

#include <cstdint>

#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

// Kernels for stacks of float64 matrices. A singular matrix gives infinities and NaN, as LAPACK's routines do.
namespace tensord::core {

enum class Triangle : uint8_t { kLower, kUpper };

// The upper triangular u with a = transpose(u) @ u, for symmetric `a`. Throws Error(kInvalidArgument) if there is none.
void FactorCholesky(const Context& context, const Tensor& a, Tensor& u);

// LAPACK's getrf, for `a` that is not empty. The last two are int64: the row that each step swapped with, and for each
// row of `lu` the one that it came from, counted through the whole stack.
void FactorLu(const Context& context, const Tensor& a, Tensor& lu, Tensor& pivots, Tensor& origins);

void FindDeterminants(const Context& context, const Tensor& a, Tensor& result);

// The x with a @ x = b. The second reads only that triangle of `a`.
void SolveSystems(const Context& context, const Tensor& a, const Tensor& b, Tensor& x);
void SolveTriangularSystems(const Context& context, const Tensor& a, Triangle triangle, const Tensor& b, Tensor& x);

}  // namespace tensord::core
