#include "core/ops/families/subscripts.h"

#include <algorithm>
#include <vector>

#include "core/base/error.h"
#include "core/graph/assumption.h"
#include "core/graph/distance.h"
#include "core/graph/dynamic_slices.h"
#include "core/graph/indexing.h"
#include "core/kernels/failures.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// One item of a key.
struct Item {
  enum class Kind : uint8_t { kNewAxis, kEllipsis, kSlice, kInteger, kIndices, kMask };

  explicit Item(const Arg& item) : arg(item) {
    const Argument& argument = item.argument();
    const auto* number = argument.get<Scalar>();
    if (item.is_none()) {
      kind = Kind::kNewAxis;
    } else if (argument.is<Argument::Ellipsis>()) {
      kind = Kind::kEllipsis;
    } else if (argument.is<Argument::Slice>()) {
      kind = Kind::kSlice;
    } else if (number != nullptr && number->is_integer()) {
      kind = Kind::kInteger;
    } else if (argument.is<Symbol>() || item.is_list() || (number != nullptr && number->is_bool())) {
      tensor = item.As<Value>();
      kind = tensor.dtype() == DType::kBool ? Kind::kMask : Kind::kIndices;
      if (kind == Kind::kIndices && tensor.rank() == 0) kind = Kind::kInteger;
    } else {
      item.Refuse("made of integers, slices, None, ... and tensors of integers or bools");
    }
  }

  int64_t AxesUsed() const {
    if (kind == Kind::kMask) return tensor.rank();
    return kind == Kind::kNewAxis || kind == Kind::kEllipsis ? 0 : 1;
  }
  bool Picks() const { return kind >= Kind::kInteger; }

  Arg arg;
  Kind kind;
  Value tensor;
};

// NumPy's indexing, in stages: starts that are tensors cut out a block, slices and new axes make a view of that, and
// index tensors then pick from the view.
class Subscript {
 public:
  Subscript(Value x, const std::vector<Item>& items) : x_(x), starts_(x.rank()) {
    int64_t unused = x.rank();
    for (const Item& item : items) unused -= item.AxesUsed();
    if (unused < 0) {
      throw InvalidArgument("{} indices are too many for shape {}, which has {} axes", x.rank() - unused, x.shape(),
                            x.rank());
    }
    if (std::ranges::count(items, Item::Kind::kEllipsis, &Item::kind) > 1) throw InvalidArgument("use ... only once");

    // Beside an index tensor, an integer is one too, and has a say in where the picked axes go.
    integers_pick_ = std::ranges::any_of(items, [](const Item& item) { return item.kind > Item::Kind::kInteger; });
    const auto first = std::ranges::find_if(items, &Item::Picks);
    picks_adjacent_ = std::none_of(std::find_if_not(first, items.end(), std::mem_fn(&Item::Picks)), items.end(),
                                   std::mem_fn(&Item::Picks));
    for (const Item& item : items) Take(item, unused);
    KeepAxes(x.rank() - std::ssize(region_));
  }

  Value Result() const {
    Value view = Reshape(Sliced(), view_shape_);
    if (indices_.empty()) return view;
    int64_t first = picked_axes_.front();
    if (!picks_adjacent_) {
      Ints order = OtherAxes(picked_axes_, view.rank());
      order.insert(order.begin(), picked_axes_.begin(), picked_axes_.end());
      view = Transpose(view, order);
      first = 0;
    }
    if (indices_.size() == 1) return Gather(view, indices_.front(), first);
    const int64_t last = first + std::ssize(indices_);
    const Shape picked = SubShape(view.shape(), first, last);
    return Gather(Reshape(view, Splice(view.shape(), first, last, {ElementCount(picked)})), Positions(indices_, picked),
                  first);
  }

 private:
  Value Sliced() const {
    if (std::ranges::none_of(starts_, &Value::operator bool)) return Slice(x_, region_);
    // The block is copied, so it leaves out what it can on the other axes too.
    std::vector<Value> starts = starts_;
    Region within = region_;
    Shape block;
    for (int64_t axis = 0; axis < x_.rank(); ++axis) {
      Range& range = within[axis];
      const Dim spanned = range.length == 0 ? 0 : (range.length - 1) * std::abs(range.step) + 1;
      const Dim first = range.step > 0 ? 0 : spanned - 1;
      if (!starts[axis]) starts[axis] = x_.graph().Constant(Max(range.start - first, 0).value_or(0), DType::kInt64);
      block.push_back(spanned);
      range.start = first;
    }
    return Slice(DynamicSlice(x_, starts, block, Overhang::kRefuse), within);
  }

  Dim NextSize() const { return x_.size(std::ssize(region_)); }

  void KeepAxis(const Range& range) {
    region_.push_back(range);
    view_shape_.push_back(range.length);
  }

  void KeepAxes(int64_t count) {
    for (int64_t i = 0; i < count; ++i) KeepAxis({0, NextSize()});
  }

  // The axis that was kept last is indexed by `indices`.
  void Pick(Value indices) {
    picked_axes_.push_back(std::ssize(view_shape_) - 1);
    indices_.push_back(indices);
  }

  void Take(const Item& item, int64_t ellipsis_axes) {
    switch (item.kind) {
      case Item::Kind::kNewAxis:
        view_shape_.emplace_back(1);
        break;
      case Item::Kind::kEllipsis:
        KeepAxes(ellipsis_axes);
        break;
      case Item::Kind::kSlice:
        TakeSlice(item.arg.children());
        break;
      case Item::Kind::kInteger:
        TakeInteger(item);
        break;
      case Item::Kind::kIndices:
        KeepAxes(1);
        Pick(item.tensor);
        break;
      case Item::Kind::kMask:
        TakeMask(item.tensor);
    }
  }

  void TakeSlice(const std::vector<Arg>& bounds) {
    const int64_t step = bounds[2].As<std::optional<int64_t>>().value_or(1);
    const bool may_be_window = step > 0 && bounds[0].argument().is<Symbol>() && bounds[1].argument().is<Symbol>();
    if (may_be_window && TakeWindow(ReadOffset(bounds[0]), ReadOffset(bounds[1]), step)) return;
    KeepAxis(ResolveSlice(NextSize(), bounds[0].As<std::optional<Dim>>(), bounds[1].As<std::optional<Dim>>(), step));
  }

  // A slice such as `i:i + 2` has one length wherever it starts, unless an end of the axis cuts it short. In a loop,
  // whose steps must be alike, that is an error.
  bool TakeWindow(Value start, Value stop, int64_t step) {
    const int64_t length = FixedDistance(start, stop).value_or(0);
    if (length <= 0 || !(length <= NextSize())) return false;
    const int64_t size = NextSize().value();
    // A stop of 0 is not the end, as a block that starts at -length would have it.
    const Value has_length = Equal(stop - start, length) & NotEqual(stop, 0);
    const Value fits = has_length & (Where(start < 0, start + size, start) <= size - length) & (start >= -size);
    if (fits.node().origin != Origin::kBody && !Assume(fits)) return false;
    starts_[region_.size()] = Where(has_length, start, size);
    KeepAxis({Dim::Unknown(), CeilDivide(length, step), step});
    return true;
  }

  void TakeInteger(const Item& item) {
    const Dim size = NextSize();
    Range one{Dim::Unknown(), 1};
    if (item.tensor) {
      starts_[region_.size()] = Positions({&item.tensor, 1}, {size});
    } else if (const auto index = item.arg.As<int64_t>(); size.known()) {
      one.start = WrapIndex(index, size.value());
    }
    if (!integers_pick_) {
      region_.push_back(one);
      return;
    }
    KeepAxis(one);
    Pick(x_.graph().Constant(0, DType::kInt64));
  }

  // The axes under a mask become one, from which the positions of its true elements pick.
  void TakeMask(Value mask) {
    const int64_t first = std::ssize(region_);
    const Shape covered = SubShape(x_.shape(), first, first + mask.rank());
    if (!MayEqual(mask.shape(), covered)) {
      throw InvalidArgument("a mask of shape {} does not fit axes of sizes {}", mask.shape(), covered);
    }
    for (const Dim size : covered) region_.push_back({0, size});
    view_shape_.push_back(ElementCount(covered));
    Pick(NonzeroPositions(mask));
  }

  Value x_;
  std::vector<Value> starts_;  // By axis. One that is set stands for the start in `region_`.
  bool integers_pick_;
  bool picks_adjacent_;
  Region region_;
  Shape view_shape_;
  Ints picked_axes_;
  std::vector<Value> indices_;
};

Value GetItem(Value x, const Arg& key) {
  const auto* list = key.argument().get<Argument::List>();
  const std::vector<Arg> args = list != nullptr && list->is_tuple ? key.children() : std::vector{key};
  if (std::ssize(args) > 2 * kMaxRank + 1) key.Refuse("no longer than the rank limit allows");
  return Subscript(x, {args.begin(), args.end()}).Result();
}

}  // namespace

Range ResolveSlice(Dim size, std::optional<Dim> start, std::optional<Dim> stop, int64_t step) {
  if (step == 0) throw InvalidArgument("a slice's step cannot be 0");
  step = std::max(step, -INT64_MAX);
  if (!start && !stop) return {step > 0 ? 0 : size - 1, CeilDivide(size, std::abs(step)), step};

  // Going backwards, a slice runs from the last element at most to just before the first.
  const Dim lowest = step > 0 ? 0 : -1;
  const Dim highest = size + lowest;
  const auto clamp = [&](Dim bound) { return Min(Max(bound < 0 ? bound + size : bound, lowest), highest); };
  const Dim first = start ? clamp(*start) : (step > 0 ? lowest : highest);
  const Dim end = stop ? clamp(*stop) : (step > 0 ? highest : lowest);
  return {first, Max(CeilDivide(end - first, step), 0), step};
}

Value ReadOffset(const Arg& offset) {
  if (!offset.argument().is<Symbol>()) return offset.graph().Constant(offset.As<int64_t>(), DType::kInt64);
  const auto tensor = offset.As<Value>();
  if (!IsInteger(tensor.dtype()) || Differ(tensor.count(), 1)) offset.Refuse("a single integer");
  return AsIndices(Reshape(tensor, {}));
}

std::vector<Value> ReadOffsets(const Arg& offsets) {
  std::vector<Value> scalars;
  if (!offsets.argument().is<Symbol>()) {
    for (const Arg& item : offsets.is_list() ? offsets.children() : std::vector{offsets}) {
      scalars.push_back(ReadOffset(item));
    }
    return scalars;
  }
  const auto tensor = offsets.As<Value>();
  if (!IsInteger(tensor.dtype()) || tensor.rank() > 1 || !(tensor.count() <= kMaxRank)) {
    offsets.Refuse("a list of integers, or an integer vector of a known, short length");
  }
  const Value all = AsIndices(Flatten(tensor));
  for (int64_t i = 0; i < all.count(); ++i) scalars.push_back(Reshape(SliceAxis(all, 0, {i, 1}), {}));
  return scalars;
}

void DefineSubscriptOps(OpTable& table) {
  table.Family("Indexing");
  table.Define("get_item(x, key)", "`x[key]`, with NumPy's slices, new axes, index tensors and masks.", GetItem)
      .meaning = Meaning::kSubscript;
}

}  // namespace tensord::core
