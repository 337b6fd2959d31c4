#include "core/ops/families/linear_algebra.h"

#include <cmath>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/linear_algebra.h"
#include "core/graph/matmul.h"
#include "core/graph/orthogonal_factors.h"
#include "core/graph/reduce.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/common.h"
#include "core/ops/families/diagonals.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// Every dtype is factorised in float64.
Value AnyMatrices(Value x) {
  if (x.rank() < 2) throw InvalidArgument("shape {} is not that of matrices; it needs two axes or more", x.shape());
  return Cast(x, DType::kFloat64);
}

Value SquareMatrices(Value x) {
  if (x.rank() < 2 || Differ(x.size(-2), x.size(-1))) {
    throw InvalidArgument("shape {} is not that of square matrices; it must end in two equal sizes", x.shape());
  }
  const Dim side = Merge(x.size(-2), x.size(-1));
  return Reshape(AnyMatrices(x), StackShape(x, {side, side}));
}

std::vector<Value> AsFloatsOf(Value x, std::vector<Value> results) {
  for (Value& result : results) result = Cast(result, ToFloat(x).dtype());
  return results;
}

template <auto kFunction>
Value OfMatrices(Value x) {
  return Cast(kFunction(SquareMatrices(x)), ToFloat(x).dtype());
}

Value CholeskyFactor(Value x, bool upper) {
  const Value u = OfMatrices<Cholesky>(x);
  return upper ? u : MatrixTranspose(u);
}

Value CholeskyInverse(Value x, bool upper) {
  const Value factor = SquareMatrices(x);
  const Value root = SolveTriangular(upper ? factor : MatrixTranspose(factor), Triangle::kUpper, IdentityLike(factor));
  return Cast(MatMul(root, MatrixTranspose(root)), ToFloat(x).dtype());
}

std::vector<Value> LuFactor(Value x) {
  const auto [lu, pivots] = Lu(AnyMatrices(x));
  return {Cast(lu, ToFloat(x).dtype()), Cast(pivots, DType::kInt32)};
}

std::vector<Value> SignAndLogDeterminant(Value x) {
  const auto [lu, pivots] = Lu(SquareMatrices(x));
  const Ints last{x.rank() - 2};
  const Value diagonal = Diagonal(lu, 0, x.rank() - 2, x.rank() - 1);
  const Value signs = Apply(kSign, {Where(Equal(pivots, Iota(x.graph(), pivots.size(-1))), diagonal, -diagonal)});
  return AsFloatsOf(x, {RemoveAxes(Reduce(kMultiply, StopGradient(signs), last), last),
                        RemoveAxes(Reduce(kAdd, Log(Abs(diagonal)), last), last)});
}

Value MatrixPower(Value x, int64_t n) {
  const Value matrices = SquareMatrices(x);
  const DType dtype = n < 0 ? ToFloat(x).dtype() : x.dtype();
  if (n == 0) return IdentityLike(x);
  Value square = n < 0 ? Inverse(matrices) : Widen(x);
  Value product;
  for (; n != 0; n /= 2) {
    if (n % 2 != 0) product = product ? MatMul(product, square) : square;
    square = MatMul(square, square);
  }
  return Cast(product, dtype);
}

std::vector<Value> QrFactorization(Value x, const Arg& mode) {
  const auto [q, r] = Qr(AnyMatrices(x), mode.OneOf({"reduced", "complete"}) == "complete");
  return AsFloatsOf(x, {q, r});
}

Results SingularValueDecomposition(Value x, bool full_matrices, bool compute_uv) {
  if (!compute_uv) return Cast(SingularValues(AnyMatrices(x)), ToFloat(x).dtype());
  const auto [u, s, v] = Svd(AnyMatrices(x), full_matrices);
  return AsFloatsOf(x, {u, s, MatrixTranspose(v)});
}

template <auto kFind>
std::vector<Value> ValuesAndVectors(Value x) {
  const auto [values, vectors] = kFind(SquareMatrices(x));
  return AsFloatsOf(x, {values, vectors});
}

double MachineEpsilon(Value x) {
  return std::ldexp(1.0, 1 - TraitsOf(ComputeType(ToFloat(x).dtype())).significant_bits);
}

// The fraction of the largest singular value that rounding the elements of `x` can account for.
Value RoundingNoise(Value x) {
  const auto side = static_cast<double>(Max(x.size(-2), x.size(-1)).value_or(1));
  return x.graph().Constant(side * MachineEpsilon(x), DType::kFloat64);
}

// A threshold for all matrices, or one for each, so that it broadcasts with their singular values.
Value ThresholdFor(Value x, const Arg& threshold) {
  return InsertAxis(BroadcastTo(threshold.AsTensorOf(DType::kFloat64), LeadingShape(x)), x.rank() - 2);
}

Value MatrixRank(Value x, const Arg& tol) {
  const Value s = SingularValues(AnyMatrices(x));
  const Ints last{s.rank() - 1};
  const Value largest = SliceAxis(s, last[0], {0, Min(s.size(-1), 1)});
  const Value counts = s > (tol.is_none() ? largest * RoundingNoise(x) : ThresholdFor(x, tol));
  return RemoveAxes(Reduce(kAdd, Cast(counts, DType::kInt32), last), last);
}

Value Pinv(Value x, const Arg& rcond) {
  const Value matrices = AnyMatrices(x);
  return Cast(PseudoInverse(matrices, rcond.is_none() ? 10 * RoundingNoise(x) : ThresholdFor(x, rcond)),
              ToFloat(x).dtype());
}

Value LeastSquares(Value a, Value b, const Arg& rcond) {
  if (a.rank() != 2 || b.rank() < 1 || b.rank() > 2 || Differ(a.size(0), b.size(0))) {
    throw InvalidArgument("a has shape {} and b {}; give a matrix, and a vector or a matrix with as many rows",
                          a.shape(), b.shape());
  }
  const DType dtype = CommonType({a, b, 1.0});
  const Value cutoff = rcond.is_none() ? RoundingNoise(a) : ThresholdFor(a, rcond);
  const Value inverse = PseudoInverse(AnyMatrices(a), Where(cutoff < 0, MachineEpsilon(a), cutoff));
  return Cast(MatMul(inverse, Cast(b, DType::kFloat64)), dtype);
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
  table.Define("cholesky_inverse(x, upper=False)", "The inverse of the matrices whose Cholesky factors are x.",
               CholeskyInverse);
  table.Define("lu_factor(x)", "L and U in one matrix, and the row that each step swapped with, as LAPACK gives them.",
               LuFactor);
  table.Define("qr(x, mode='reduced')", "Orthonormal q and upper triangular r. The mode 'complete' makes q square.",
               QrFactorization);
  table.Define("svd(x, full_matrices=True, compute_uv=True)",
               "u, the singular values from the largest down, and the transpose of v; or the values alone.",
               SingularValueDecomposition);
  table.Define("eigh(x)",
               "The eigenvalues of symmetric matrices of up to 2048 rows, ascending, and their vectors as columns.",
               ValuesAndVectors<SymmetricEigenpairs>);
  table.Define("eig(x)",
               "The eigenvalues of matrices of up to 512 rows, in any order, and their vectors as columns. Complex "
               "ones fail.",
               ValuesAndVectors<RealEigenpairs>);
  table.Define("pinv(x, rcond=None)",
               "The pseudo-inverse. Singular values up to rcond times the largest count as zero.", Pinv);
  table.Define("lstsq(a, b, rcond=None)", "The shortest x that brings `a @ x` nearest to b.", LeastSquares);
  table.Define("matrix_rank(x, tol=None)", "How many singular values exceed tol, or by default rounding noise.",
               MatrixRank);
  table.Define("matrix_power(x, n)", "Each matrix to an integer power, which may be negative.", MatrixPower);
  table.Define("slogdet(x)", "The sign of each determinant, and the logarithm of its magnitude.",
               SignAndLogDeterminant);
  table.Define("logdet(x)", "The logarithm of the magnitude of each determinant.",
               [](Value x) { return SignAndLogDeterminant(x).back(); });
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
