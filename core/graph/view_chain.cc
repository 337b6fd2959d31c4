#include "core/graph/view_chain.h"

#include <algorithm>
#include <ranges>

#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"

namespace tensord::core {

// It keeps a pass that looks behind each node from taking quadratic time.
constexpr size_t kMostViews = 32;

ViewChain::ViewChain(Value x, bool (*belongs)(const Node&)) : base_(x) {
  for (; views_.size() < kMostViews && !base_.node().value && belongs(base_.node()); base_ = base_.input(0)) {
    views_.push_back(&base_.node());
  }
}

ViewChain::ViewChain(Value x) : ViewChain(x, [](const Node& node) { return KindOf(node) == Primitive::Kind::kView; }) {}

ViewChain ViewChain::OfRearrangements(Value x) { return {x, Rearranges}; }

ViewChain ViewChain::Then(const ViewChain& later) const {
  ViewChain both = *this;
  both.views_.insert(both.views_.begin(), later.views_.begin(), later.views_.end());
  return both;
}

Value ViewChain::Apply(Value x) const {
  for (const Node* view : std::views::reverse(views_)) {
    if (view->inputs.size() == 1) x = x.graph().Add(view->primitive, {x}, x.dtype(), view->shape, view->attributes);
  }
  return x;
}

Value ViewChain::Undo(Value x) const {
  // The gradient of a rearrangement is its inverse.
  for (const Node* view : views_) x = view->primitive.gradient(Value(*view), x, 0);
  return x;
}

std::optional<Layout> ViewChain::layout() const {
  std::optional layout = Layout::RowMajor(ToInts(base_.shape()));
  for (const Node* view : std::views::reverse(views_)) {
    if (layout) layout = view->primitive.view(*view, *layout);
  }
  return layout;
}

bool ViewChain::IsPlain() const {
  const std::optional<Layout> place = layout();
  return place && place->IsWhole(base_.count().value());
}

bool ViewChain::MaySteerGradients() const {
  return views_.size() >= kMostViews ||
         std::ranges::any_of(views_, [](const Node* view) { return StopsGradients(*view) || view->inputs.size() > 1; });
}

Value BeforeCast(Value x) {
  const ViewChain chain(x);
  return IsCast(chain.base()) ? chain.Apply(chain.base().input(0)) : Value();
}

}  // namespace tensord::core
