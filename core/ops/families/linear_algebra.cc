#include "core/ops/families/linear_algebra.h"

#include <cmath>

#include "core/base/error.h"
#include "core/graph/linear_algebra.h"
#include "core/graph/reduce.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// Every dtype is factorised in float64.
Value SquareMatrices(Value x) {
  if (x.rank() < 2 || Differ(x.size(-2), x.size(-1))) {
    throw InvalidArgument("shape {} is not that of square matrices; it must end in two equal sizes", x.shape());
  }
  return Cast(x, DType::kFloat64);
}

template <auto kFunction>
Value OfMatrices(Value x) {
  return Cast(kFunction(SquareMatrices(x)), ToFloat(x).dtype());
}

Value CholeskyFactor(Value x, bool upper) {
  const Value u = OfMatrices<Cholesky>(x);
  return upper ? u : MatrixTranspose(u);
}

// `b` holds matrices, or vectors if it has rank 1 or one axis fewer than `a`.
Value SolveWith(Value a, Value b, FunctionRef<Value(Value, Value)> solve) {
  const Value matrices = SquareMatrices(a);
  const bool vectors = b.rank() == 1 || b.rank() == a.rank() - 1;
  const Value columns = vectors ? InsertAxis(b, b.rank()) : b;
  if (b.rank() == 0 || Differ(a.size(-1), columns.size(-2))) {
    throw InvalidArgument("b of shape {} does not fit a of shape {}; it needs {} rows", b.shape(), a.shape(),
                          a.size(-1));
  }
  const Value x = solve(matrices, Cast(columns, DType::kFloat64));
  const DType dtype = CommonType({a, b, 1.0});
  return Cast(vectors ? RemoveAxes(x, {x.rank() - 1}) : x, dtype);
}

// The largest of some magnitudes, which is 0 if there are none, or for a negative `order` the smallest.
Value ExtremeOfOrder(Value magnitudes, double order, const Ints& axes) {
  if (order < 0) return Reduce(kMinimum, magnitudes, axes);
  return Reduce(magnitudes.count() == 0 ? kAdd : kMaximum, magnitudes, axes);
}

Value SingularValuesAlong(Value x, const Ints& axes) {
  return Cast(SingularValues(MoveAxesLast(Cast(x, DType::kFloat64), axes)), x.dtype());
}

// The result has an element for each matrix, in order, but may lack the reduced axes.
Value MatrixNorm(Value x, const Arg& ord, const Ints& axes) {
  const Ints last{x.rank() - 2};
  if (ord.argument().is<std::string>()) {
    const bool nuclear = ord.OneOf({"fro", "nuc"}) == "nuc";
    return nuclear ? Reduce(kAdd, SingularValuesAlong(x, axes), last) : VectorNorm(x, 2, axes);
  }
  const auto order = ord.As<double>();
  if (std::abs(order) == 2) return ExtremeOfOrder(SingularValuesAlong(x, axes), order, last);
  if (std::abs(order) == 1) return ExtremeOfOrder(VectorNorm(x, 1, {axes[0]}), order, {axes[1]});
  if (std::isinf(order)) return ExtremeOfOrder(VectorNorm(x, 1, {axes[1]}), order, {axes[0]});
  ord.Refuse("'fro', 'nuc', or plus or minus 1, 2 or infinity for matrices");
}

Value Norm(Value x, const Arg& ord, const Axes& axis, bool keepdims) {
  x = ToFloat(x);
  const Ints axes = AxesOf(x, axis);
  if ((axis || !ord.is_none()) && axes.size() != 1 && axes.size() != 2) {
    throw InvalidArgument("a norm is of one axis or two, not of {}; choose them with `axis`", axes.size());
  }
  const Value norms = axes.size() == 2 && !ord.is_none()
                          ? MatrixNorm(Widen(x), ord, axes)
                          : VectorNorm(Widen(x), ord.As<std::optional<double>>().value_or(2), axes);
  Shape shape = x.shape();
  for (const int64_t reduced : axes) shape[reduced] = 1;
  return Keep(keepdims, Reshape(Cast(norms, x.dtype()), shape), axes);
}

}  // namespace

Value VectorNorm(Value x, double order, const Ints& axes) {
  if (std::isinf(order)) return ExtremeOfOrder(Abs(x), order, axes);
  if (order == 0) return Reduce(kAdd, Cast(NotEqual(x, 0), x.dtype()), axes);
  if (order == 1) return Reduce(kAdd, Abs(x), axes);
  if (order == 2) return Sqrt(Reduce(kAdd, x * x, axes));
  return Power(Reduce(kAdd, Power(Abs(x), order), axes), 1 / order);
}

void DefineLinearAlgebraOps(OpTable& table) {
  table.Family("Linear algebra");
  table.Define("cholesky(x, upper=False)", "The triangular factor of positive definite matrices; others fail.",
               CholeskyFactor);
  table.Define("det(x)", "The determinant of each matrix.", OfMatrices<Determinant>);
  table.Define("inv(x)", "The inverse of each matrix. A singular one gives infinities or NaN.", OfMatrices<Inverse>);
  table.Define("solve(a, b)", "The x with `a @ x == b`. b holds vectors if it has one axis fewer than a.",
               [](Value a, Value b) { return SolveWith(a, b, [](Value x, Value y) { return Solve(x, y); }); });
  table.Define("solve_triangular(a, b, lower=False)", "solve, reading only the upper or the lower triangle of a.",
               [](Value a, Value b, bool lower) {
                 const Triangle triangle = lower ? Triangle::kLower : Triangle::kUpper;
                 return SolveWith(a, b, [&](Value x, Value y) { return SolveTriangular(x, triangle, y); });
               });
  table.Define("norm(x, ord=None, axis=None, keepdims=False)",
               "NumPy's norm of vectors (one axis) or matrices (two); by default the root of the sum of squares.",
               Norm);
}

}  // namespace tensord::core
