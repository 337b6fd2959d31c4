#include "core/graph/sparse_matmul.h"

#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/cumulative.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/sorting.h"
#include "core/graph/sparse_algebra.h"
#include "core/graph/views.h"
#include "core/kernels/sparse_product.h"

namespace tensord::core {
namespace {

Value SparseProduct(Value rows, Value columns, Value values, Value dense, Dim row_count);

// Its inputs are those of SparseProduct.
constexpr Primitive kSparseProduct{
    .name = "sparse_product",
    .gradient =
        [](Value y, Value dy, size_t input) {
          const Value rows = y.input(0);
          const Value columns = y.input(1);
          const Value dense = y.input(3);
          if (input == 3) return SparseProduct(columns, rows, y.input(2), dy, dense.size(0));
          return Flatten(Reduce(ScalarOp::kAdd, Gather(dy, rows, 0) * Gather(dense, columns, 0), {1}));
        },
    .kernel =
        [](const KernelCall& call) {
          MultiplySparse(call.context, call.inputs[0], call.inputs[1], call.inputs[2], call.inputs[3], call.result());
        },
};

Value SparseProduct(Value rows, Value columns, Value values, Value dense, Dim row_count) {
  return dense.graph().Add(kSparseProduct, {rows, columns, values, dense}, dense.dtype(), {row_count, dense.size(1)});
}

// A stack of matrices of the given compute type. A vector gets its second axis at `new_axis`.
AnyValue AsMatrices(AnyValue x, int64_t new_axis, DType dtype) {
  StoredElements(x) = Widen(Cast(StoredElements(x), dtype));
  const Shape shape = TypeOf(x).shape;
  return shape.size() > 1 ? x : Reshape(x, Splice(shape, new_axis, new_axis, {1}));
}

SparseValue SparseTranspose(const SparseValue& x) {
  Ints order = AxisRange(0, std::ssize(x.shape));
  std::swap(order.end()[-1], order.end()[-2]);
  return Transpose(x, order);
}

// The stored elements of a left factor, with both stacks seen as single tall matrices.
struct LeftFactor {
  LeftFactor(const SparseValue& a, const Shape& b_shape) {
    const Shape b_rows = SubShape(b_shape, 0, std::ssize(b_shape) - 1);
    const int64_t a_batch_rank = std::ssize(a.shape) - 2;
    const Shape batch =
        BroadcastShapes(SubShape(a.shape, 0, a_batch_rank), SubShape(b_rows, 0, std::ssize(b_rows) - 1));
    const SparseValue all = BroadcastTo(a, Splice(a.shape, 0, a_batch_rank, batch));
    const int64_t batch_rank = std::ssize(batch);
    result_shape = Splice(all.shape, batch_rank + 1, batch_rank + 2, {b_shape.back()});
    rows = FloorDivide(all.positions, all.shape.back().value_or(1));
    columns = Restride(all.positions, all.shape,
                       Splice(BroadcastStrides(b_rows, batch_rank + 1), batch_rank, batch_rank, {0}));
    values = all.values;
  }

  Shape result_shape;
  Value rows;     // Of the result.
  Value columns;  // The rows of the right factor that they multiply.
  Value values;
};

Dim RowCount(const Shape& stack) { return ElementCount(SubShape(stack, 0, std::ssize(stack) - 1)); }

Value Multiply(const SparseValue& a, Value b) {
  const LeftFactor left(a, b.shape());
  const Value tall = Reshape(b, {RowCount(b.shape()), b.size(-1)});
  return Reshape(SparseProduct(left.rows, left.columns, left.values, tall, RowCount(left.result_shape)),
                 left.result_shape);
}

// Each element of `a` meets a run of the elements of `b`. All such pairs are listed, multiplied and added up.
SparseValue Multiply(const SparseValue& a, const SparseValue& b) {
  Graph& graph = a.values.graph();
  const LeftFactor left(a, b.shape);
  const int64_t width = b.shape.back().value_or(1);
  const Value run_end = SearchSorted(b.positions, (left.columns + 1) * width, Side::kLeft);
  const Value run_length = run_end - SearchSorted(b.positions, left.columns * width, Side::kLeft);
  const Value pairs_end = CumulativeSum(run_length);

  const Value pair = Iota(graph, graph.ResolveDim(Reduce(ScalarOp::kAdd, run_length, {0})));
  const Value in_a = SearchSorted(pairs_end, pair, Side::kRight);
  const Value in_b = pair + Gather(run_end - pairs_end, in_a, 0);
  return Summed(left.result_shape, Gather(left.rows, in_a, 0) * width + Gather(b.positions, in_b, 0) % width,
                Gather(left.values, in_a, 0) * Gather(b.values, in_b, 0));
}

AnyValue Multiply(const AnyValue& a, const AnyValue& b) {
  if (const auto* dense = std::get_if<Value>(&a)) {
    return MatrixTranspose(Multiply(SparseTranspose(std::get<SparseValue>(b)), MatrixTranspose(*dense)));
  }
  return std::visit([&](const auto& right) -> AnyValue { return Multiply(std::get<SparseValue>(a), right); }, b);
}

}  // namespace

AnyValue SparseMatMul(const AnyValue& a, const AnyValue& b, const TensorType& type) {
  AnyValue product = Multiply(AsMatrices(a, 0, type.dtype), AsMatrices(b, 1, type.dtype));
  StoredElements(product) = Cast(StoredElements(product), type.dtype);
  return Reshape(product, type.shape);
}

}  // namespace tensord::core
