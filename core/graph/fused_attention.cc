#include "core/graph/fused_attention.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/attention.h"
#include "core/graph/key_visibility.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"

// The axes of the shares are the common ground. The last is that of the keys, and the others are called *leading*.
namespace tensord::core {
namespace {

constexpr int64_t kGreatestDepth = 1024;

// The first `count` axes, from the one with the longest stride down.
Ints ByStride(const Layout& layout, int64_t count) {
  Ints axes = AxisRange(0, count);
  std::ranges::stable_sort(axes, std::greater(), [&](int64_t axis) { return layout.strides[axis]; });
  return axes;
}

Ints Then(Ints order, int64_t rank) {
  while (std::ssize(order) < rank) order.push_back(std::ssize(order));
  return order;
}

// `x` in a shape of these `sizes`, given that its elements go by the axes in `order`, and then by any others.
Value Unfold(Value x, const Ints& sizes, const Ints& order) {
  const Ints all = Then(order, std::ssize(sizes));
  Shape stored;
  Ints inverse(all.size());
  for (const int64_t axis : all) {
    inverse[axis] = std::ssize(stored);
    stored.emplace_back(sizes[axis]);
  }
  return Transpose(Reshape(x, std::move(stored)), inverse);
}

// Where the shares lie in a stack of matrices: the result of the first product, or a factor of the second.
class Arrangement {
 public:
  Arrangement(Layout layout, Value matrices)
      : layout_(std::move(layout)), rows_(matrices.size(-2).value()), columns_(matrices.size(-1).value()) {}

  bool keys_are_columns() const { return layout_.strides.back() == 1 && layout_.sizes.back() == columns_; }
  bool keys_are_rows() const { return layout_.strides.back() == columns_ && layout_.sizes.back() == rows_; }

  // The same with these sizes, which split axes or leave out those of 1.
  void Refine(const Ints& sizes) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): strides can always say that.
    layout_ = *layout_.Reshaped(sizes);
  }

  // For a leading axis that goes through a matrix and on through the stack: the size of the former part, or 0 if that
  // is not whole.
  std::optional<int64_t> PartInMatrix(int64_t axis) const {
    const int64_t stride = layout_.strides[axis];
    const int64_t matrix = rows_ * columns_;
    if (stride >= matrix || stride * layout_.sizes[axis] <= matrix) return std::nullopt;
    return matrix % stride == 0 ? matrix / stride : 0;
  }

  // From (stack..., queries, depth) to (leading..., depth), and back.
  Value ByQuery(Value x) const {
    Ints sizes = layout_.sizes;
    sizes.back() = x.size(-1).value();
    return Unfold(x, sizes, Order());
  }
  Value AsMatrices(Value x, const Shape& shape) const { return Reshape(Transpose(x, Then(Order(), x.rank())), shape); }

  // From (stack..., keys, depth) to (leading..., keys, depth), with size 1 on the axes within a matrix.
  Value ByKey(Value x) const {
    Ints sizes = layout_.sizes;
    for (size_t axis = 0; axis + 1 < sizes.size(); ++axis) {
      if (layout_.strides[axis] < rows_ * columns_) sizes[axis] = 1;
    }
    sizes.push_back(x.size(-1).value());
    return Unfold(x, sizes, Order());
  }

 private:
  Ints Order() const { return ByStride(layout_, std::ssize(layout_.sizes) - 1); }

  Layout layout_;
  int64_t rows_;
  int64_t columns_;
};

// The rearrangements that lead to keys or values, on past a cast that widens them.
ViewChain SourceOf(Value x, std::vector<const Node*>& passed) {
  ViewChain views = ViewChain::OfRearrangements(x);
  if (const Value base = views.base();
      IsCast(base) && IsFloat(base.input(0).dtype()) && SizeOf(base.input(0).dtype()) == 2) {
    passed.push_back(&base.node());
    views = ViewChain::OfRearrangements(base.input(0)).Then(views);
  }
  passed.insert(passed.end(), views.views().begin(), views.views().end());
  return views;
}

bool IsRepetition(Value x) { return KindOf(x.node()) == Primitive::Kind::kView && x.count() > x.input(0).count(); }

class AttentionFuser {
 public:
  AttentionFuser(const AttentionFormula& formula, Arrangement first, Arrangement second)
      : formula_(formula), first_(std::move(first)), second_(std::move(second)) {}

  std::optional<FusedAttention> Fuse() && {
    const bool is_turned = !first_.keys_are_columns();
    const bool is_left = formula_.shares_factor == 0;
    if ((is_turned && !first_.keys_are_rows()) || !(is_left ? second_.keys_are_columns() : second_.keys_are_rows())) {
      return std::nullopt;
    }
    const Value left = formula_.first_product.input(0);
    const Value right = formula_.first_product.input(1);
    const Value other = formula_.second_product.input(1 - formula_.shares_factor);
    const Value keys = is_turned ? left : MatrixTranspose(right);
    const Value values = is_left ? other : MatrixTranspose(other);
    if (keys.size(-1) > kGreatestDepth || values.size(-1) > kGreatestDepth || !SplitAxes(keys, values)) {
      return std::nullopt;
    }

    const Value queries = StandIn(is_turned ? right : left);
    const Value output = AttendByGroup(first_.ByQuery(is_turned ? MatrixTranspose(queries) : queries),
                                       InPlace(first_.ByKey(keys)), InPlace(second_.ByKey(values)));
    const Value y = formula_.second_product;
    fused_.result = is_left ? second_.AsMatrices(output, y.shape())
                            : MatrixTranspose(second_.AsMatrices(output, MatrixTranspose(y).shape()));
    return std::move(fused_);
  }

 private:
  int64_t leading() const { return std::ssize(sizes_) - 1; }

  Value StandIn(Value operand) {
    fused_.operands.push_back(operand);
    return fused_.stand_ins.emplace_back(Identity(operand));
  }

  void Refine() {
    first_.Refine(sizes_);
    second_.Refine(sizes_);
  }

  bool Split(int64_t axis, int64_t inner) {
    if (inner == 0 || sizes_[axis] % inner != 0) return false;
    sizes_[axis] /= inner;
    sizes_.insert(sizes_.begin() + axis + 1, inner);
    Refine();
    return true;
  }

  // Until along each, keys and values either differ or are all the same.
  bool SplitAxes(Value keys, Value values) {
    sizes_ = ToInts(formula_.shares.shape());
    std::erase(sizes_, 1);
    Refine();
    for (const Arrangement* arrangement : {&first_, &second_}) {
      for (int64_t axis = 0; axis < leading(); ++axis) {
        const std::optional<int64_t> part = arrangement->PartInMatrix(axis);
        if (part && !Split(axis, *part)) return false;
      }
    }
    SplitAtRepetition(first_.ByKey(keys));
    SplitAtRepetition(second_.ByKey(values));
    return true;
  }

  // `repeat` merges an axis of copies with that of the heads.
  void SplitAtRepetition(Value x) {
    std::vector<const Node*> passed;
    const ViewChain views = SourceOf(x, passed);
    const std::optional<Layout> layout = views.layout();
    const std::optional<Layout> copies = ViewChain(views.base()).layout();
    if (!layout || !copies) return;
    const Ints strides = Layout::RowMajor(copies->sizes).strides;
    for (size_t copied = 0; copied < strides.size(); ++copied) {
      if (copies->strides[copied] != 0 || copies->sizes[copied] == 1) continue;
      for (int64_t axis = 0; axis < leading(); ++axis) {
        if (layout->strides[axis] == strides[copied] && layout->sizes[axis] > copies->sizes[copied]) {
          Split(axis, copies->sizes[copied]);
          return;
        }
      }
    }
  }

  // The same keys or values, by views that a plan need not write out.
  Value InPlace(Value x) {
    const ViewChain views = SourceOf(x, fused_.bypassed);
    const Value source = StandIn(views.base());
    const std::optional<Layout> layout = views.layout();
    if (!layout || !IsRepetition(views.base())) return views.Apply(source);
    return Unfold(source, layout->sizes, ByStride(*layout, x.rank()));
  }

  static bool IsSameAlong(Value x, int64_t axis) {
    const std::optional<Layout> layout = ViewChain(x).layout();
    return x.size(axis) == 1 || (layout && layout->strides[axis] == 0);
  }

  // Gives (leading..., depth).
  Value AttendByGroup(Value queries, Value keys, Value values) {
    Ints order = AxisRange(0, leading());
    const auto shared = std::ranges::stable_partition(
        order, [&](int64_t axis) { return !IsSameAlong(keys, axis) || !IsSameAlong(values, axis); });
    const int64_t group_axes = shared.begin() - order.begin();
    const auto grouped = [&](Value x) { return Transpose(x, Then(order, x.rank())); };
    const auto as_logits = [&](Value x) { return grouped(Reshape(x, ToShape(sizes_))); };
    const Shape groups = SubShape(grouped(queries).shape(), 0, group_axes);
    const auto once_for_group = [&](Value x) {
      x = grouped(x);
      for (int64_t axis = group_axes; axis < leading(); ++axis) {
        if (x.size(axis) > 1) x = SliceAxis(x, axis, {0, 1});
      }
      x = RemoveAxes(x, AxisRange(group_axes, leading()));
      return BroadcastTo(x, Splice(x.shape(), 0, group_axes, groups));
    };
    // One of their copies gets the gradient of all, which only their sum may show.
    for (const Value source : std::span(fused_.operands).last(2)) {
      const ViewChain views(source);
      const bool has_copies =
          std::ranges::any_of(views.views(), [](const Node* view) { return IsRepetition(Value(*view)); });
      fused_.merges_steered_copies |= has_copies && views.MaySteerGradients();
      fused_.bypassed.insert(fused_.bypassed.end(), views.views().begin(), views.views().end());
    }

    Attention attention{.queries = grouped(queries),
                        .keys = once_for_group(keys),
                        .values = once_for_group(values),
                        .scale = formula_.scale,
                        .cap = formula_.cap,
                        .hidden = formula_.hidden ? Reshape(formula_.hidden, {}) : formula_.scale,
                        .bias = formula_.bias ? as_logits(formula_.bias) : Value(),
                        .zeroes_hidden = formula_.zeroes_hidden};
    for (const Value mask : formula_.masks) AddTestsOf(as_logits(mask), group_axes, attention.visibility);
    const Value output = Attend(attention);
    Ints sizes = sizes_;
    sizes.back() = output.size(-1).value();
    return Unfold(output, sizes, order);
  }

  const AttentionFormula& formula_;
  Arrangement first_;
  Arrangement second_;
  Ints sizes_;  // Of the shares, with some axes split and none of size 1.
  FusedAttention fused_;
};

}  // namespace

std::optional<FusedAttention> FusedAttention::Of(const AttentionFormula& formula) {
  const Value factor = formula.second_product.input(formula.shares_factor);
  const Value any_factor = factor.graph().BodyInput(factor.dtype(), factor.shape());
  std::optional<Layout> first = formula.from_first_product.layout();
  const ViewChain from_factor(formula.to_second_product.Undo(any_factor));
  std::optional<Layout> second = from_factor.layout();
  if (!first || !second || &from_factor.base().node() != &any_factor.node() || formula.shares.size(-1) == 1) {
    return std::nullopt;
  }
  return AttentionFuser(formula, {*std::move(first), formula.first_product}, {*std::move(second), factor}).Fuse();
}

}  // namespace tensord::core
