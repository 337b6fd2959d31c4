#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value QuarterTurns(Value x, int64_t k, const Axes& axes) {
  const Ints plane = NormalizeAxes(axes.value_or(Ints{0, 1}), x.rank());
  if (plane.size() != 2) throw InvalidArgument("axes must be a pair, but is {}", ToString(plane));
  Ints swapped = AxisRange(0, x.rank());
  std::swap(swapped[plane[0]], swapped[plane[1]]);
  for (int64_t turns = (k % 4 + 4) % 4; turns > 0; --turns) x = Transpose(Mirrored(x, plane[1]), swapped);
  return x;
}

std::vector<Value> UnravelIndex(Value indices, const Shape& shape) {
  CheckShape(shape);
  const Value positions = Apply(ScalarOp::kWrapIndex, {AsIndices(indices), ElementCount(shape).value_or(1)});
  // Narrow integers divide several times as fast.
  std::vector<Value> coordinates =
      Coordinates(ElementCount(shape) <= INT32_MAX ? Cast(positions, DType::kInt32) : positions, shape);
  for (Value& along_axis : coordinates) along_axis = Cast(along_axis, indices.dtype());
  return coordinates;
}

}  // namespace

void DefineReorientingOps(OpTable& table) {
  table.Family("Rearranging");
  table.Define("flipud(x)", "Reverses the order along the first axis.", [](Value x) { return Mirrored(x, 0); });
  table.Define("fliplr(x)", "Reverses the order along the second axis.", [](Value x) { return Mirrored(x, 1); });
  table.Define("rot90(array, k=1, axes=None)",
               "k quarter turns from the first of two axes towards the second. None is (0, 1).", QuarterTurns);
  table.Family("Shapes");
  table.Define("ndim(x)", "The number of axes, as an int32.", [](Graph& graph, const AnyValue& x) {
    return graph.Constant(std::ssize(TypeOf(x).shape), DType::kInt32);
  });
  table.Define("unravel_index(indices, shape)", "For each axis of the shape, the coordinates of row-major positions.",
               UnravelIndex);
}

}  // namespace tensord::core
