#include "core/ops/families/diagonals.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/reductions.h"
#include "core/ops/families/subscripts.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

void CheckMatrices(Value x) {
  if (x.rank() < 2) throw InvalidArgument("x must have at least 2 axes, but has shape {}", x.shape());
}

// For a matrix: the column of each element, and that in which its row meets diagonal k, or the nearest beyond it.
std::pair<Value, Value> ColumnsAndDiagonal(Graph& graph, Dim rows, Dim columns, Value k) {
  const Shape shape{rows, columns};
  CheckSizes(shape);
  const int64_t width = columns.value_or(1);
  const DType dtype = width < INT32_MAX ? DType::kInt32 : DType::kInt64;
  const Value meeting = IotaAlong(graph, shape, 0) + Minimum(k, width);
  return {IotaAlong(graph, shape, 1, dtype), Cast(Minimum(Maximum(meeting, -1), width), dtype)};
}

// Where a diagonal lies in a flattened matrix.
Range DiagonalRange(Dim rows, Dim columns, int64_t offset) {
  const Dim length = Max(offset < 0 ? Min(rows + offset, columns) : Min(rows, columns - offset), 0);
  if (!(length > 0)) return {0, length};
  return {offset < 0 ? columns * -offset : offset, length, (columns + 1).value()};
}

Value OnesWhere(ScalarOp comparison, Dim rows, Dim columns, Value k, std::optional<DType> dtype) {
  Graph& graph = k.graph();
  const auto [column, diagonal] = ColumnsAndDiagonal(graph, rows, columns, k);
  return Where(Apply(comparison, {column, diagonal}), graph.Constant(1, OrFloatx(graph, dtype)), false);
}

template <ScalarOp kCompare>
Value Pattern(Dim n, std::optional<Dim> m, const Arg& k, std::optional<DType> dtype) {
  return OnesWhere(kCompare, n, m.value_or(n), ReadOffset(k), dtype);
}

template <bool kLower>
Value TriangularPart(Value x, const Arg& k) {
  CheckMatrices(x);
  const auto [column, diagonal] = ColumnsAndDiagonal(x.graph(), x.size(-2), x.size(-1), ReadOffset(k));
  return Where(kLower ? column <= diagonal : column >= diagonal, x, false);
}

Value IdentityMatrix(Graph& graph, Dim n, std::optional<DType> dtype) {
  return OnesWhere(kEqual, n, n, graph.Constant(0, DType::kInt64), dtype);
}

Value Diag(Value x, int64_t k) {
  if (x.rank() == 2) return Diagonal(x, k, 0, 1);
  if (x.rank() != 1) throw InvalidArgument("x must be a vector or a matrix, but has shape {}", x.shape());
  const Dim size = k < 0 ? x.size(0) - k : x.size(0) + k;
  return Reshape(Embed(x, {size * size}, {DiagonalRange(size, size, k)}), {size, size});
}

Value Trace(Value x, int64_t offset, int64_t axis1, int64_t axis2) {
  return Sum(Diagonal(x, offset, axis1, axis2), Ints{-1}, false);
}

}  // namespace

Value Diagonal(Value x, int64_t offset, int64_t axis1, int64_t axis2) {
  CheckMatrices(x);
  const Value matrices = MoveAxesLast(x, NormalizeAxes({axis1, axis2}, x.rank()));
  const Dim rows = x.size(axis1);
  const Dim columns = x.size(axis2);
  const int64_t last = x.rank() - 2;
  return SliceAxis(Reshape(matrices, Splice(matrices.shape(), last, x.rank(), {rows * columns})), last,
                   DiagonalRange(rows, columns, offset));
}

void DefineDiagonalOps(OpTable& table) {
  table.Family("Diagonals and triangles");
  table.Define("eye(N, M=None, k=0, dtype=None)", "An N by M matrix with ones on diagonal k.", Pattern<kEqual>);
  table.Define("tri(N, M=None, k=0, dtype=None)", "An N by M matrix with ones on and below diagonal k.",
               Pattern<kLessEqual>);
  table.Define("tril(x, k=0)", "Zeroes what is above diagonal k of the last two axes.", TriangularPart<true>);
  table.Define("triu(x, k=0)", "Zeroes what is below diagonal k of the last two axes.", TriangularPart<false>);
  table.Define("diag(x, k=0)", "Diagonal k of a matrix, or the matrix that has a vector there.", Diag);
  table.Define("diagonal(x, offset=0, axis1=0, axis2=1)", "A diagonal over two axes, as the new last axis.", Diagonal);
  table.Define("trace(x, offset=0, axis1=0, axis2=1)", "The sum of a diagonal over two axes.", Trace);
  table.Define("identity(n, dtype=None)", "The identity matrix of n rows.", IdentityMatrix);
  table.Define("diagflat(x, k=0)", "The matrix that has the flattened x on diagonal k.",
               [](Value x, int64_t k) { return Diag(Flatten(x), k); });
}

}  // namespace tensord::core
