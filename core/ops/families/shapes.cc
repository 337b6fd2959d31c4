#include "core/ops/families/shapes.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value Squeeze(Value x, const Axes& axis) {
  Ints axes = AxesOf(x, axis);
  if (!axis) std::erase_if(axes, [&](int64_t candidate) { return !(x.size(candidate) == 1); });
  return RemoveAxes(x, axes);
}

// An unknown size that is later fed as 1 stays, or the rank would depend on the feed.
void PinSqueezedAxes(std::vector<Argument>& arguments) {
  const auto* x = arguments[0].get<Symbol>();
  if (x == nullptr || !arguments[1].is<Argument::None>()) return;
  Argument::List axes{.is_tuple = true};
  for (int64_t axis = 0; const Dim size : x->type().shape) {
    if (size == 1) axes.items.emplace_back(Scalar(axis));
    ++axis;
  }
  arguments[1] = std::move(axes);
}

Value ExpandDims(Value x, const Ints& axis) {
  const int64_t rank = x.rank() + std::ssize(axis);
  CheckRank(rank);
  Shape shape(rank, 1);
  for (int64_t i = 0; const int64_t kept : OtherAxes(NormalizeAxes(axis, rank), rank)) shape[kept] = x.size(i++);
  return Reshape(x, shape);
}

Value Permute(Value x, const Axes& axes) {
  Ints order = AxesOf(x, axes);
  if (!axes) std::ranges::reverse(order);
  return Transpose(x, order);
}

Value SwapAxes(Value x, int64_t axis1, int64_t axis2) {
  Ints order = AxisRange(0, x.rank());
  std::swap(order[NormalizeAxis(axis1, x.rank())], order[NormalizeAxis(axis2, x.rank())]);
  return Transpose(x, order);
}

Value MoveAxes(Value x, const Ints& source, const Ints& destination) {
  const Ints from = NormalizeAxes(source, x.rank());
  const Ints to = NormalizeAxes(destination, x.rank());
  if (from.size() != to.size()) {
    throw InvalidArgument("source {} and destination {} must list equally many axes", ToString(source),
                          ToString(destination));
  }
  Ints order(x.rank());
  const auto place = [&](const Ints& axes, const Ints& places) {
    for (size_t i = 0; i < axes.size(); ++i) order[places[i]] = axes[i];
  };
  place(from, to);
  place(OtherAxes(from, x.rank()), OtherAxes(to, x.rank()));
  return Transpose(x, order);
}

// An int32 vector. During inference any number will do for an unknown size, since only the type is kept.
Value SizesAsTensor(Graph& graph, const Shape& sizes) {
  Ints numbers;
  for (const Dim size : sizes) {
    if (size > INT32_MAX) throw InvalidArgument("the size {} does not fit the result, which is int32", size);
    numbers.push_back(size.value_or(0));
  }
  return Cast(graph.Constant(numbers), DType::kInt32);
}

Value SizeOfTensor(Graph& graph, const AnyValue& x) {
  return Reshape(SizesAsTensor(graph, {ElementCount(TypeOf(x).shape)}), {});
}

}  // namespace

Shape ResolveNewShape(const Shape& shape, Shape wanted) {
  const auto is_free = [](Dim size) { return size == -1; };
  const auto free = std::ranges::find_if(wanted, is_free);
  if (free == wanted.end()) return wanted;
  const std::string asked = ToString(wanted);
  if (std::ranges::count_if(wanted, is_free) > 1) {
    throw InvalidArgument("shape {} has more than one -1; give the others", asked);
  }
  *free = 1;
  CheckSizes(wanted);

  // The known and the unknown sizes are divided apart, so that (None, 3, 4) to (-1, 12) keeps the very same None.
  Dim known = 1;
  Dim unknown = 1;
  for (const Dim size : shape) (size.known() ? known : unknown) = (size.known() ? known : unknown) * size;
  const Dim rest = ElementCount(wanted);
  if (rest == 0 || (unknown == 1 && Differ(known % rest, 0))) {
    throw InvalidArgument("no size in place of the -1 in {} gives the {} elements of shape {}", asked, known * unknown,
                          shape);
  }
  *free = known % rest == 0 ? known / rest * unknown : Dim::Unknown();
  return wanted;
}

void DefineShapeOps(OpTable& table) {
  table.Family("Shapes");
  table.Define("reshape(x, newshape)", "The same elements in another shape, of which one size may be -1.",
               [](Value x, const Shape& newshape) { return Reshape(x, ResolveNewShape(x.shape(), newshape)); });
  table.Define("squeeze(x, axis=None)", "Removes axes of size 1: those given, or all that are known to be.", Squeeze)
      .pin = PinSqueezedAxes;
  table.Define("expand_dims(x, axis)", "Inserts axes of size 1, at those places of the result.", ExpandDims);
  table.Define("ravel(x)", "The elements as a vector, in row-major order.", Flatten);
  table.Define("broadcast_to(x, shape)", "Repeats x along new leading axes and those of size 1.",
               [](Value x, const Shape& shape) { return BroadcastTo(x, shape); });
  table.Define("transpose(x, axes=None)", "Puts the axes in that order, or reverses them.", Permute);
  table.Alias("permute_dimensions(x, pattern)", "transpose");
  table.Define("swapaxes(x, axis1, axis2)", "Exchanges two axes.", SwapAxes);
  table.Define("moveaxis(x, source, destination)", "Moves axes to new places; the others keep their order.", MoveAxes);
  table
      .Define("shape(x)", "The sizes, as an int32 vector.",
              [](Graph& graph, const AnyValue& x) { return SizesAsTensor(graph, TypeOf(x).shape); })
      .meaning = Meaning::kSizes;
  table.Define("size(x)", "The number of elements, as int32.", SizeOfTensor);
}

}  // namespace tensord::core
