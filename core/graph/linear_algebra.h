#pragma once

#include <utility>

#include "core/graph/graph.h"
#include "core/kernels/linear_algebra.h"

// Linear algebra on the last two axes of float64 tensors, whose shapes the caller has checked.
namespace tensord::core {

Shape LeadingShape(Value matrices);
// That, followed by `each`.
Shape StackShape(Value matrices, const Shape& each);
// For each element of a matrix, how far it is above the diagonal.
Value HeightAboveDiagonal(Value a);
// Ones on the diagonal and zeros elsewhere, in the type of `a`.
Value IdentityLike(Value a);
// The `first` indices of an axis, and the rest.
std::pair<Value, Value> SplitAxis(Value x, int64_t axis, Dim first);

// The upper triangular u with a = transpose(u) @ u, for the symmetric part of `a`.
Value Cholesky(Value a);

Value Determinant(Value a);
Value Inverse(Value a);

// The x with a @ x = b. Leading axes broadcast. The second reads only that triangle of `a`.
Value Solve(Value a, Value b);
Value SolveTriangular(Value a, Triangle triangle, Value b);

struct LuFactors {
  Value lu;      // U, and below the diagonal L, whose own diagonal is ones.
  Value pivots;  // Step i swapped row i with this one. They are int64.
};
LuFactors Lu(Value a);

}  // namespace tensord::core
