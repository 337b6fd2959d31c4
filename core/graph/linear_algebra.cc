#include "core/graph/linear_algebra.h"

#include <array>
#include <utility>
#include <vector>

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

// The gradient for the swapped rows. Those beyond the leading square are a triangular solve with its factors.
Value SwappedRowsGradient(Value lu, Value dlu) {
  const int64_t row_axis = lu.rank() - 2;
  const int64_t axis = lu.size(-2) > lu.size(-1) ? row_axis : row_axis + 1;
  const Dim side = Min(lu.size(-2), lu.size(-1));
  const auto [square, rest] = SplitAxis(lu, axis, side);
  const auto [d_square, d_rest] = SplitAxis(dlu, axis, side);
  const Value l_transposed = MatrixTranspose(Where(HeightAboveDiagonal(square) < 0, square, IdentityLike(square)));
  const Value u = KeepTriangle(square, kUpper);
  const auto over_u_transposed = [&](Value x) {
    return MatrixTranspose(SolveTriangular(u, kUpper, MatrixTranspose(x)));
  };

  const bool is_tall = axis == row_axis;
  const Value of_rest = is_tall ? over_u_transposed(d_rest) : SolveTriangular(l_transposed, kUpper, d_rest);
  const Value dl = is_tall ? d_square : d_square - MatMul(of_rest, MatrixTranspose(rest));
  const Value du = is_tall ? d_square - MatMul(MatrixTranspose(rest), of_rest) : d_square;
  const Value inner = Where(HeightAboveDiagonal(square) < 0, MatMul(l_transposed, dl), MatMul(du, MatrixTranspose(u)));
  return Concatenate(std::array{over_u_transposed(SolveTriangular(l_transposed, kUpper, inner)), of_rest}, axis);
}

constexpr Primitive kLu{
    .name = "lu",
    .gradients =
        [](const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)>) {
          const Value origins = Flatten(node.graph.Project(node, 2));
          const Value swapped = SwappedRowsGradient(node.graph.Project(node, 0), dys[0]);
          const Value rows = Reshape(swapped, {origins.count(), swapped.size(-1)});
          return std::vector{
              Reshape(Scatter(FullLike(rows, 0), origins, rows, 0, std::nullopt), node.inputs[0].shape())};
        },
    .kernel =
        [](const KernelCall& call) {
          FactorLu(call.context, call.inputs[0], call.results[0], call.results[1], call.results[2]);
        },
};

}  // namespace

Shape LeadingShape(Value matrices) { return SubShape(matrices.shape(), 0, matrices.rank() - 2); }

Shape StackShape(Value matrices, const Shape& each) {
  return Splice(matrices.shape(), matrices.rank() - 2, matrices.rank(), each);
}

Value HeightAboveDiagonal(Value a) { return Iota(a.graph(), a.size(-1)) - InsertAxis(Iota(a.graph(), a.size(-2)), 1); }

Value IdentityLike(Value a) { return BroadcastTo(Cast(Equal(HeightAboveDiagonal(a), 0), a.dtype()), a.shape()); }

std::pair<Value, Value> SplitAxis(Value x, int64_t axis, Dim first) {
  return {SliceAxis(x, axis, {0, first}), SliceAxis(x, axis, {first, x.size(axis) - first})};
}

Value Cholesky(Value a) { return a.graph().Add(kCholesky, {(a + MatrixTranspose(a)) * 0.5}, a.dtype(), a.shape()); }

Value Determinant(Value a) {
  if (a.size(-1) == 0) return Full(a.graph(), LeadingShape(a), 1, a.dtype());
  return a.graph().Add(kDeterminant, {a}, a.dtype(), LeadingShape(a));
}

Value Inverse(Value a) { return Solve(a, IdentityLike(a)); }

Value Solve(Value a, Value b) { return AddSolution(kSolve, a, b); }

Value SolveTriangular(Value a, Triangle triangle, Value b) {
  return AddSolution(kSolveTriangular, a, b, {static_cast<int64_t>(triangle)});
}

LuFactors Lu(Value a) {
  Graph& graph = a.graph();
  const Shape steps = StackShape(a, {Min(a.size(-2), a.size(-1))});
  if (a.count() == 0) return {a, Full(graph, steps, 0, DType::kInt64)};
  const Node& node = graph.Add(
      kLu, {a}, {{a.dtype(), a.shape()}, {DType::kInt64, steps}, {DType::kInt64, StackShape(a, {a.size(-2)})}});
  return {graph.Project(node, 0), graph.Project(node, 1)};
}

}  // namespace tensord::core
