#include "core/graph/matmul.h"

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/views.h"
#include "core/kernels/matmul.h"

namespace tensord::core {
namespace {

constexpr Primitive kMatMul{
    .name = "matmul",
    .kind = Primitive::Kind::kProduct,
    .gradient =
        [](Value y, Value dy, size_t input) {
          return input == 0 ? MatMul(dy, MatrixTranspose(y.input(1))) : MatMul(MatrixTranspose(y.input(0)), dy);
        },
    .kernel =
        [](const KernelCall& call) {
          const Tensor& a = call.inputs[0];
          const Tensor& b = call.inputs[1];
          MultiplyMatrices(call.context, {a, Layout::RowMajor(a.sizes())}, {b, Layout::RowMajor(b.sizes())},
                           call.result(), call.epilogue);
        },
    .reads_in_place = FactorReadsInPlace,
    .takes_epilogue = true,
};

Shape BatchOf(Value matrices) { return SubShape(matrices.shape(), 0, matrices.rank() - 2); }

Shape Stacked(Shape batch, Dim rows, Dim columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

// For factors of rank 2 or more and of one compute type.
Value MultiplyStacks(Value a, Value b) {
  Graph& graph = a.graph();
  const Dim m = a.size(-2);
  const Dim k = Merge(a.size(-1), b.size(-2));
  const Dim n = b.size(-1);
  const Shape batch = BroadcastShapes(BatchOf(a), BatchOf(b));
  Shape shape = Stacked(batch, m, n);
  if (k == 0) return Full(graph, std::move(shape), 0, a.dtype());
  // An inner product would use one lane of the matrix kernel's vectors.
  if (m == 1 && n == 1 && ElementCount(BatchOf(a)) == ElementCount(BatchOf(b))) {
    return Reduce(ScalarOp::kAdd, a * MatrixTranspose(b), {std::ssize(shape) - 1});
  }
  if (ElementCount(BatchOf(b)) == 1) {
    // One tall product is faster than many short ones, and its gradient needs no sum over the batch.
    const Dim rows = ElementCount(batch) * m;
    return Reshape(graph.Add(kMatMul, {Reshape(a, {rows, k}), Reshape(b, {k, n})}, a.dtype(), {rows, n}),
                   std::move(shape));
  }
  return graph.Add(kMatMul, {BroadcastTo(a, Stacked(batch, m, k)), BroadcastTo(b, Stacked(batch, k, n))}, a.dtype(),
                   std::move(shape));
}

}  // namespace

bool FactorReadsInPlace(size_t /*input*/, const Layout& layout) { return IsMatrixLayout(layout); }

Value MatMul(Value a, Value b) {
  if (a.rank() == 0 || b.rank() == 0) {
    throw InvalidArgument("shapes {} and {} include a scalar, which is no matrix; use * instead", a.shape(), b.shape());
  }
  const Value left = a.rank() == 1 ? InsertAxis(a, 0) : a;
  const Value right = b.rank() == 1 ? InsertAxis(b, 1) : b;
  if (Differ(left.size(-1), right.size(-2))) {
    throw InvalidArgument("{} has {} columns but {} has {} rows; transpose or reshape one operand", a.shape(),
                          left.size(-1), b.shape(), right.size(-2));
  }
  const DType dtype = CommonType({a, b});
  const Value product = MultiplyStacks(Widen(Cast(left, dtype)), Widen(Cast(right, dtype)));
  Ints added;
  if (a.rank() == 1) added.push_back(product.rank() - 2);
  if (b.rank() == 1) added.push_back(product.rank() - 1);
  return Cast(RemoveAxes(product, added), dtype);
}

}  // namespace tensord::core
