#include "core/graph/attention_formula.h"

#include <algorithm>
#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

bool IsFloatProduct(Value x) { return KindOf(x.node()) == Primitive::Kind::kProduct && x.dtype() == DType::kFloat32; }

bool IsSameNumber(Value a, Value b) {
  const Tensor& first = a.node().value;
  const Tensor& second = b.node().value;
  return &a.node() == &b.node() || (first && second && first.at(0).ToDouble() == second.at(0).ToDouble());
}

bool IsSameView(Value a, Value b) {
  const ViewChain first(a);
  const ViewChain second(b);
  return &first.base().node() == &second.base().node() && first.layout() && first.layout() == second.layout();
}

// Goes from a value towards those that it comes from, and steps over what only moves elements or rounds them.
class BackwardWalk {
 public:
  BackwardWalk(Value start, std::vector<const Node*>& passed)
      : passed_(passed), to_start_(ViewChain::OfRearrangements(start)) {
    Settle(to_start_);
  }

  Value at() const { return to_start_.base(); }
  std::optional<ScalarOp> op() const { return at().node().value ? std::nullopt : ScalarOpOf(at().node()); }
  const ViewChain& to_start() const { return to_start_; }

  void Enter(size_t input) {
    const ViewChain views = ViewChain::OfRearrangements(at().input(input));
    to_start_ = views.Then(to_start_);
    Settle(views);
  }

 private:
  void Settle(const ViewChain& views) {
    constexpr size_t kLongestFormula = 96;
    passed_.insert(passed_.end(), views.views().begin(), views.views().end());
    passed_.push_back(&at().node());
    const bool rounds = IsCast(at()) && IsFloat(at().input(0).dtype()) && SizeOf(at().input(0).dtype()) <= 4;
    if (rounds && passed_.size() < kLongestFormula) Enter(0);
  }

  std::vector<const Node*>& passed_;
  ViewChain to_start_;
};

// Reads the steps between the first product and the softmax, from the last to the first.
class LogitReader {
 public:
  explicit LogitReader(AttentionFormula& formula)
      : formula_(formula), walk_(formula.shares.input(0), formula.interior) {}

  bool Read() {
    while (walk_.op() == kSelect && formula_.masks.size() < kMostRepeats) {
      if (!ReadMask()) return false;
    }
    if (walk_.op() == kAdd || walk_.op() == kSubtract) ReadBias();
    formula_.scale = ReadScale();
    if (walk_.op() == kTanh) {
      walk_.Enter(0);
      formula_.cap = std::exchange(formula_.scale, ReadScale());
    }
    formula_.first_product = walk_.at();
    formula_.from_first_product = walk_.to_start();
    return IsFloatProduct(walk_.at());
  }

 private:
  static constexpr size_t kMostRepeats = 4;

  Value Parameter(size_t input) { return formula_.parameters.emplace_back(walk_.at().input(input)); }

  // An operand in the shape of the shares. `change` works on as few elements as it can.
  Value Spread(Value operand, Value (*change)(Value)) const {
    const ViewChain views = ViewChain(operand).Then(walk_.to_start());
    return views.Apply(change(views.base()));
  }

  bool ReadMask() {
    const size_t filler = RepeatedNumber(walk_.at().input(2)) ? 2 : 1;
    const Value hidden = RepeatedNumber(Parameter(filler));
    if (!hidden || (formula_.hidden && !IsSameNumber(hidden, formula_.hidden))) return false;
    formula_.hidden = hidden;
    const Value condition = walk_.at().input(0);
    formula_.masks.push_back(filler == 2 ? walk_.to_start().Apply(condition)
                                         : Spread(condition, [](Value x) { return ~x; }));
    walk_.Enter(3 - filler);
    return true;
  }

  void ReadBias() {
    const bool is_subtracted = walk_.op() == kSubtract;
    const Value first = ViewChain::OfRearrangements(walk_.at().input(0)).base();
    const bool is_first = !is_subtracted && KindOf(first.node()) != Primitive::Kind::kProduct &&
                          KindOf(first.node()) != Primitive::Kind::kElementwise;
    const Value bias = Parameter(is_first ? 0 : 1);
    formula_.bias = is_subtracted ? Spread(bias, [](Value x) { return -x; }) : walk_.to_start().Apply(bias);
    walk_.Enter(is_first ? 1 : 0);
  }

  Value ReadScale() {
    Value scale = formula_.shares.graph().Constant(1, DType::kFloat32);
    for (size_t steps = 0; steps < kMostRepeats && (walk_.op() == kMultiply || walk_.op() == kDivide); ++steps) {
      const size_t factor = walk_.op() == kMultiply && RepeatedNumber(walk_.at().input(0)) ? 0 : 1;
      const Value number = RepeatedNumber(Parameter(factor));
      if (!number) break;
      scale = Apply(*walk_.op(), {scale, Reshape(number, {})});
      walk_.Enter(1 - factor);
    }
    return scale;
  }

  AttentionFormula& formula_;
  BackwardWalk walk_;
};

std::optional<AttentionFormula> WithSharesAs(size_t factor, Value product) {
  std::vector<const Node*> interior;
  BackwardWalk walk(product.input(factor), interior);
  // Keras's Softmax layer zeroes the shares of what it has hidden.
  Value zeroing;
  if (walk.op() == kSelect) {
    zeroing = walk.at();
    const Value filler = RepeatedNumber(zeroing.input(2));
    if (!filler || !filler.node().value || filler.node().value.at(0).ToDouble() != 0) return std::nullopt;
    const size_t views = walk.to_start().views().size();
    walk.Enter(1);
    if (walk.to_start().views().size() != views) return std::nullopt;
  }
  const Value shares = walk.at();
  if (!IsSoftmax(shares) || shares.dtype() != DType::kFloat32) return std::nullopt;

  AttentionFormula formula{.shares = shares,
                           .from_first_product = walk.to_start(),
                           .second_product = product,
                           .shares_factor = factor,
                           .to_second_product = walk.to_start(),
                           .zeroes_hidden = static_cast<bool>(zeroing),
                           .interior = std::move(interior)};
  if (!LogitReader(formula).Read()) return std::nullopt;
  if (zeroing && (formula.masks.size() != 1 || !IsSameView(zeroing.input(0), formula.masks.front()))) {
    return std::nullopt;
  }
  return formula;
}

}  // namespace

std::optional<AttentionFormula> AttentionFormula::EndingIn(Value product) {
  if (!IsFloatProduct(product) || !(product.count() > 0)) return std::nullopt;
  std::optional<AttentionFormula> formula = WithSharesAs(0, product);
  return formula ? formula : WithSharesAs(1, product);
}

}  // namespace tensord::core
