#include "core/graph/linear_algebra.h"

#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/matmul.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/surrogate.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

using enum Triangle;

Shape LeadingShape(Value matrices) { return SubShape(matrices.shape(), 0, matrices.rank() - 2); }

// For each element of a square matrix, how far it is above the diagonal.
Value HeightAboveDiagonal(Value a) {
  const Value index = Iota(a.graph(), a.size(-1));
  return index - InsertAxis(index, 1);
}

Value KeepTriangle(Value a, Triangle triangle) {
  const Value height = HeightAboveDiagonal(a);
  return Where(triangle == kUpper ? height >= 0 : height <= 0, a, 0);
}

Value AddSolution(const Primitive& primitive, Value a, Value b, Ints attributes = {}) {
  const Shape batch = BroadcastShapes(LeadingShape(a), LeadingShape(b));
  const auto stretch = [&](Value x) { return BroadcastTo(x, Splice(x.shape(), 0, x.rank() - 2, batch)); };
  const Value right = stretch(b);
  Shape shape = right.shape();
  shape.end()[-2] = Merge(b.size(-2), a.size(-1));
  return a.graph().Add(primitive, {stretch(a), right}, a.dtype(), std::move(shape), std::move(attributes));
}

constexpr Primitive kSolve{
    .name = "solve",
    .gradient =
        [](Value x, Value dx, size_t input) {
          const Value db = Solve(MatrixTranspose(x.input(0)), dx);
          return input == 1 ? db : -MatMul(db, MatrixTranspose(x));
        },
    .kernel = [](const KernelCall& call) { SolveSystems(call.context, call.inputs[0], call.inputs[1], call.result()); },
};

constexpr Primitive kSolveTriangular{
    .name = "solve_triangular",
    .gradient =
        [](Value x, Value dx, size_t input) {
          const auto triangle = static_cast<Triangle>(x.attributes()[0]);
          const Value db = SolveTriangular(MatrixTranspose(x.input(0)), triangle == kLower ? kUpper : kLower, dx);
          return input == 1 ? db : KeepTriangle(-MatMul(db, MatrixTranspose(x)), triangle);
        },
    .kernel =
        [](const KernelCall& call) {
          SolveTriangularSystems(call.context, call.inputs[0], static_cast<Triangle>(call.attributes[0]),
                                 call.inputs[1], call.result());
        },
};

constexpr Primitive kCholesky{
    .name = "cholesky",
    .gradient =
        [](Value u, Value du, size_t) {
          // inv(u) @ p @ transpose(inv(u)), or its transpose, which has the same symmetric part.
          const Value upper = KeepTriangle(MatMul(du, MatrixTranspose(u)), kUpper);
          const Value p = Where(Equal(HeightAboveDiagonal(u), 0), upper * 0.5, upper);
          return SolveTriangular(u, kUpper, MatrixTranspose(SolveTriangular(u, kUpper, p)));
        },
    .kernel = [](const KernelCall& call) { FactorCholesky(call.context, call.inputs[0], call.result()); },
};

// One number for each matrix, so that it broadcasts with them.
Value AsMatrices(Value x) { return Reshape(x, Splice(x.shape(), x.rank(), x.rank(), {1, 1})); }

// Matrices of rank 1, whose rows and columns are about as large as those of `a`. They are made of sines, which no
// vector of simple numbers is orthogonal to.
Value RankOneLike(Value a) {
  const int64_t last = a.rank() - 1;
  const auto largest = [](Value x, Ints axes, const Operand& in_place_of_zero) {
    const Value size = Reduce(ScalarOp::kMaximum, Abs(x), std::move(axes));
    return Where(size > 0, size, in_place_of_zero);
  };
  const Value rows = largest(a, {last}, largest(a, {last - 1, last}, 1));
  const Value columns = largest(a / rows, {last - 1}, 1);
  const Value sines = Apply(ScalarOp::kSin, {Cast(Iota(a.graph(), a.size(-1)), a.dtype()) + 1});
  return rows * InsertAxis(sines, 1) * (columns * sines);
}

// A singular `a` has no inverse to take them from. But they change linearly along a step of rank 1, and so are the mean
// of those a step to either side. If it is singular there too, it lacks two ranks, and they are zero.
Value Cofactors(Value a, Value determinant) {
  const auto by_inverse = [](Value x, Value of_x) { return of_x * MatrixTranspose(Inverse(x)); };
  const Value step = Where(Equal(determinant, 0), RankOneLike(a), 0);
  const Value ahead = a + step;
  const Value behind = a - step;
  const Value of_ahead = AsMatrices(Determinant(ahead));
  const Value of_behind = AsMatrices(Determinant(behind));
  const Value mean = 0.5 * by_inverse(ahead, of_ahead) + 0.5 * by_inverse(behind, of_behind);
  return WithGradientOf(by_inverse(a, determinant), Where(Equal(of_ahead, 0) | Equal(of_behind, 0), 0, mean));
}

constexpr Primitive kDeterminant{
    .name = "determinant",
    .gradient = [](Value y, Value dy, size_t) { return AsMatrices(dy) * Cofactors(y.input(0), AsMatrices(y)); },
    .kernel = [](const KernelCall& call) { FindDeterminants(call.context, call.inputs[0], call.result()); },
};

// For a = u @ diag(s) @ transpose(v), this gives w = diag(s) @ transpose(v).
constexpr Primitive kOrthogonalRows{
    .name = "orthogonal_rows",
    .gradient = NoGradient,
    .kernel = [](const KernelCall& call) { OrthogonalizeRows(call.context, call.inputs[0], call.result()); },
};

// Passes on its first input, s as a column, and gives it the gradient u @ diag(ds) @ transpose(v). The others are a, w.
constexpr Primitive kSingularValues{
    .name = "singular_values",
    .kind = Primitive::Kind::kView,
    .gradient =
        [](Value s, Value ds, size_t input) {
          if (input != 1) return Value();
          const Value divisor = Where(s > 0, s, 1);
          const Value v_transposed = s.input(2) / divisor;
          return MatMul(MatMul(s.input(1), MatrixTranspose(v_transposed)), ds / divisor * v_transposed);
        },
    .view = [](const Node&, const Layout& s) { return std::optional(s); },
};

}  // namespace

Value Cholesky(Value a) { return a.graph().Add(kCholesky, {(a + MatrixTranspose(a)) * 0.5}, a.dtype(), a.shape()); }

Value Determinant(Value a) {
  if (a.size(-1) == 0) return Full(a.graph(), LeadingShape(a), 1, a.dtype());
  return a.graph().Add(kDeterminant, {a}, a.dtype(), LeadingShape(a));
}

Value Inverse(Value a) { return Solve(a, Cast(Equal(HeightAboveDiagonal(a), 0), a.dtype())); }

Value Solve(Value a, Value b) { return AddSolution(kSolve, a, b); }

Value SolveTriangular(Value a, Triangle triangle, Value b) {
  return AddSolution(kSolveTriangular, a, b, {static_cast<int64_t>(triangle)});
}

Value SingularValues(Value a) {
  if (a.size(-2) > a.size(-1)) a = MatrixTranspose(a);
  const Value w = a.graph().Add(kOrthogonalRows, {a}, a.dtype(), a.shape());
  const Value s = Sqrt(Reduce(ScalarOp::kAdd, w * w, {a.rank() - 1}));
  return RemoveAxes(a.graph().Add(kSingularValues, {s, a, w}, s.dtype(), s.shape()), {a.rank() - 1});
}

}  // namespace tensord::core
