#pragma once

#include <cstdint>

#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

// Factorisations with orthonormal columns, of stacks of float64 matrices that are not empty. A matrix with an element
// that is not finite gives NaN throughout. The caller's sizes say how many columns of `q` or `u` it wants.
namespace tensord::core {

// With the signs that LAPACK gives.
void FactorQr(const Context& context, const Tensor& a, Tensor& q, Tensor& r);

// For `a` with no more columns than rows: a = u @ diag(s) @ transpose(v), where s descends.
void FactorSvd(const Context& context, const Tensor& a, Tensor& u, Tensor& s, Tensor& v);
void FindSingularValues(const Context& context, const Tensor& a, Tensor& s);

// The work on one matrix cannot be cancelled, so callers keep to this many rows.
inline constexpr int64_t kLargestEigenproblem = 2048;
// For symmetric `a`. The values ascend.
void FindEigenpairs(const Context& context, const Tensor& a, Tensor& values, Tensor& vectors);

inline constexpr int64_t kLargestGeneralEigenproblem = 512;
// For any square `a`. The vectors have length 1. Throws Error(kInvalidArgument) if a value is not real.
void FindRealEigenpairs(const Context& context, const Tensor& a, Tensor& values, Tensor& vectors);

}  // namespace tensord::core
