#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "core/base/error.h"
#include "core/graph/cumulative.h"
#include "core/graph/dynamic_slices.h"
#include "core/graph/indexing.h"
#include "core/graph/sorting.h"
#include "core/ops/families/common.h"
#include "core/ops/families/subscripts.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value Flip(Value x, const Axes& axis) {
  Region region = WholeRegion(x.shape());
  for (const int64_t flipped : AxesOf(x, axis)) region[flipped] = {x.size(flipped) - 1, x.size(flipped), -1};
  return Slice(x, region);
}

Value RollAxis(Value x, Dim shift, int64_t axis) {
  const Dim size = x.size(axis);
  const Dim moved = shift % size;
  if (!(moved > 0)) return x;
  const Dim rest = size - moved;
  return Concatenate(std::array{SliceAxis(x, axis, {rest, moved}), SliceAxis(x, axis, {0, rest})}, axis);
}

// Every rotation is a block of two copies in a row.
Value RollAxis(Value x, Value shift, int64_t axis) {
  const int64_t size = x.size(axis).value();
  std::vector<Value> starts(x.rank(), x.graph().Constant(0, DType::kInt64));
  starts[axis] = size - shift % size;
  return DynamicSlice(Concatenate(std::array{x, x}, axis), starts, x.shape(), Overhang::kRefuse);
}

// The shifts are Dims or Values.
template <class Shift>
Value RollBy(Value x, const std::vector<Shift>& shifts, const Axes& axis) {
  const Ints axes = axis.value_or(Ints{0});
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    throw InvalidArgument("{} shifts do not fit {} axes; give one, or one for each", shifts.size(), axes.size());
  }
  Value rolled = axis ? x : Flatten(x);
  std::map<int64_t, Shift> totals;
  for (size_t i = 0; i < (shifts.size() == 1 ? axes.size() : shifts.size()); ++i) {
    const int64_t along = NormalizeAxis(axes[i % axes.size()], rolled.rank());
    if (!(rolled.size(along) > 0)) continue;
    const Shift shift = shifts[i % shifts.size()] % rolled.size(along).value();
    if (const auto [total, is_new] = totals.emplace(along, shift); !is_new) total->second = total->second + shift;
  }
  for (const auto& [along, total] : totals) rolled = RollAxis(rolled, total, along);
  return Reshape(rolled, x.shape());
}

Value Roll(Value x, const Arg& shift, const Axes& axis) {
  return shift.argument().HasSymbol() ? RollBy(x, ReadOffsets(shift), axis) : RollBy(x, shift.As<Shape>(), axis);
}

Dim CheckedRepeats(Dim repeats) {
  if (repeats < 0) throw InvalidArgument("repeats must be 0 or more, but one is {}", repeats);
  return repeats;
}

Value Tile(Value x, Shape repeats) {
  CheckRank(std::ssize(repeats));
  Shape sizes = x.shape();
  const size_t rank = std::max(sizes.size(), repeats.size());
  sizes.insert(sizes.begin(), rank - sizes.size(), 1);
  repeats.insert(repeats.begin(), rank - repeats.size(), 1);

  // Before each axis goes one that counts the copies, and then the two merge.
  Shape single;
  Shape copies;
  Shape merged;
  for (size_t axis = 0; axis < rank; ++axis) {
    single.insert(single.end(), {1, sizes[axis]});
    copies.insert(copies.end(), {CheckedRepeats(repeats[axis]), sizes[axis]});
    merged.push_back(repeats[axis] * sizes[axis]);
  }
  return Reshape(BroadcastTo(Reshape(x, single), copies), merged);
}

Value RepeatEvenly(Value x, Dim repeats, int64_t axis) {
  const Value copies = BroadcastTo(InsertAxis(x, axis + 1), Splice(x.shape(), axis + 1, axis + 1, {repeats}));
  return Reshape(copies, Splice(x.shape(), axis, axis + 1, {x.size(axis) * repeats}));
}

Dim TotalRepeats(Value repeats) {
  Graph& graph = repeats.graph();
  const Tensor* counts = graph.Resolve(repeats);
  if (counts == nullptr) return Dim::Unknown();
  Dim total = 0;
  for (int64_t i = 0; i < counts->count(); ++i) {
    graph.resources().cancellation.CheckAtTimes(i);
    total = total + CheckedRepeats(counts->at(i).ToInt64());
  }
  return total;
}

Value Repeat(Value x, Value repeats, std::optional<int64_t> axis) {
  if (!axis) x = Flatten(x);
  const int64_t along = NormalizeAxis(axis.value_or(0), x.rank());
  const bool evenly = repeats.count() == 1;
  const bool is_integer = IsInteger(repeats.dtype()) || repeats.count() == 0;
  if (!is_integer || repeats.rank() > 1 || (!evenly && Differ(repeats.count(), x.size(along)))) {
    throw InvalidArgument("repeats must be one integer or a vector of {}, but is {}", x.size(along), TypeOf(repeats));
  }
  const Dim total = TotalRepeats(repeats);
  if (evenly) return RepeatEvenly(x, total, along);
  const Value ends = CumulativeSum(AsIndices(repeats));
  return Gather(x, SearchSorted(ends, Iota(x.graph(), total), Side::kRight), along);
}

}  // namespace

void DefineRearrangingOps(OpTable& table) {
  table.Family("Rearranging");
  table.Define("flip(x, axis=None)", "Reverses the order along the axes, or along all.", Flip);
  table.Define("roll(x, shift, axis=None)", "Shifts cyclically along the axes, or in row-major order.", Roll);
  table.Define("tile(x, repeats)", "Repeats the whole tensor along each axis.", Tile);
  table.Define("repeat(x, repeats, axis=None)",
               "Repeats each element in place, all equally often or each by its own count. No axis flattens x.",
               Repeat);
}

}  // namespace tensord::core
