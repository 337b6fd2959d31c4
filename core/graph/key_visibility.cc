#include "core/graph/key_visibility.h"

#include <optional>
#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/assumption.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/view_chain.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

// Whether a cast keeps what is zero, and the sign of the rest.
bool KeepsSigns(Value cast) {
  const DType from = cast.input(0).dtype();
  return from == DType::kBool || (KindOf(from) == KindOf(cast.dtype()) && SizeOf(from) < SizeOf(cast.dtype()));
}

bool IsConstantZero(Value x) {
  const Value number = RepeatedNumber(x);
  if (!number || number.node().origin != Origin::kConstants) return false;
  return x.graph().Resolve(number)->at(0).ToDouble() == 0;
}

class MaskAnalysis {
 public:
  MaskAnalysis(int64_t group_axes, KeyVisibility& visibility) : group_axes_(group_axes), visibility_(visibility) {}

  // Adds the tests for where some views of a tensor are above zero.
  void Add(const ViewChain& chain) {
    constexpr int kMostSteps = 24;
    const Value x = chain.base();
    const auto input = [&](size_t i) { return ViewChain(x.input(i)).Then(chain); };
    const std::optional<ScalarOp> op = x.node().value || ++steps_ > kMostSteps ? std::nullopt : ScalarOpOf(x.node());
    if (op == ScalarOp::kLogicalAnd || op == ScalarOp::kMinimum) {
      Add(input(0));
      Add(input(1));
    } else if (IsCast(x) && (KeepsSigns(x) || (x.dtype() == DType::kBool && IsNeverNegative(x.input(0), false)))) {
      Add(input(0));
    } else if (op == ScalarOp::kLess && IsConstantZero(x.input(0))) {
      Add(input(1));
    } else if ((op != ScalarOp::kLessEqual && op != ScalarOp::kLess) ||
               !AddBound(input(0), input(1), op == ScalarOp::kLess)) {
      visibility_.masks.push_back(chain.Apply(x.dtype() == DType::kBool ? x : x > 0));
    }
  }

 private:
  // Nor NaN. That is assumed of an input, such as a mask of padding in int32, only where it splits a minimum.
  bool IsNeverNegative(Value views, bool may_assume) {
    constexpr int kMostSteps = 48;
    const Value x = ViewChain(views).base();
    if (x.dtype() == DType::kBool) return true;
    if (++steps_ > kMostSteps || x.node().value) return false;
    if (IsCast(x)) return KeepsSigns(x) && IsNeverNegative(x.input(0), may_assume);
    if (ScalarOpOf(x.node()) == ScalarOp::kMinimum) {
      return IsNeverNegative(x.input(0), true) && IsNeverNegative(x.input(1), true);
    }
    return may_assume && KindOf(x.node()) == Primitive::Kind::kInput && x.node().origin != Origin::kBody &&
           x.rank() < 3 && Assume(Reshape(Reduce(ScalarOp::kMinimum, x >= 0, AxisRange(0, x.rank())), {}));
  }

  // For low <= high, if one is the same for all queries of a group and the other for all keys.
  bool AddBound(const ViewChain& low, const ViewChain& high, bool is_strict) {
    const DType dtype = low.base().dtype();
    if (dtype != DType::kInt32 && (is_strict || !IsFloat(dtype))) return false;
    const auto exact = [](const ViewChain& chain, double sign, double less) {
      return chain.Apply(Cast(chain.base(), DType::kFloat64) * sign - less);
    };
    const double gap = is_strict ? 1 : 0;
    if (IsByKey(low) && IsByQuery(high)) {
      visibility_.bounds.push_back({exact(low, 1, 0), exact(high, 1, gap)});
    } else if (IsByKey(high) && IsByQuery(low)) {
      visibility_.bounds.push_back({exact(high, -1, 0), exact(low, -1, gap)});
    } else {
      return false;
    }
    return true;
  }

  static bool IsSameAlong(const ViewChain& chain, int64_t first_axis, int64_t axes_after) {
    const std::optional<Layout> layout = chain.layout();
    if (!layout) return false;
    const int64_t rank = std::ssize(layout->sizes);
    for (int64_t axis = NormalizeAxis(first_axis, rank); axis < rank - axes_after; ++axis) {
      if (layout->sizes[axis] > 1 && layout->strides[axis] != 0) return false;
    }
    return true;
  }

  bool IsByKey(const ViewChain& chain) const { return IsSameAlong(chain, group_axes_, 1); }
  static bool IsByQuery(const ViewChain& chain) { return IsSameAlong(chain, -1, 0); }

  int64_t group_axes_;
  KeyVisibility& visibility_;
  int steps_ = 0;
};

}  // namespace

void AddTestsOf(Value mask, int64_t group_axes, KeyVisibility& visibility) {
  MaskAnalysis(group_axes, visibility).Add(ViewChain(mask));
}

}  // namespace tensord::core
