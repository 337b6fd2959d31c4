#include "core/graph/split_states.h"

#include <optional>
#include <utility>

#include "core/graph/dynamic_slices.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/view_chain.h"

namespace tensord::core {
namespace {

constexpr int kDeepestNesting = 8;

struct StatePart {
  Value next;
  Value current;  // The view of the state that `next` is an update of.
};

Value BeforeUpdates(Value x) {
  while (IsUpdateSlice(x)) x = x.input(0);
  return x;
}

// Takes apart the value that goes to `place` in the state. Says whether each part is an update of what was there.
bool FindParts(Value x, const Layout& place, Value state, int depth, std::vector<StatePart>& parts) {
  const ViewChain views = ViewChain::OfRearrangements(x);
  if (!views.IsPlain() || depth > kDeepestNesting) return false;
  const Value base = views.base();
  std::optional<Layout> layout = place.Reshaped(ToInts(base.shape()));
  if (!layout) return false;
  if (const std::optional<int64_t> axis = AxisOfConcatenation(base)) {
    for (const Value part : base.node().inputs) {
      layout->sizes[*axis] = part.size(*axis).value();
      if (!FindParts(part, *layout, state, depth + 1, parts)) return false;
      layout->offset += layout->sizes[*axis] * layout->strides[*axis];
    }
    return true;
  }
  const ViewChain current(parts.emplace_back(StatePart{base, BeforeUpdates(base)}).current);
  const std::optional<Layout> source = current.layout();
  return &current.base().node() == &state.node() && !current.MaySteerGradients() && source &&
         source->Collapsed() == layout->Collapsed();
}

// `x` again, with the next of `parts` for each that FindParts found.
Value JoinAgain(Value x, std::span<const Value>& parts) {
  const ViewChain views = ViewChain::OfRearrangements(x);
  const Value base = views.base();
  if (!AxisOfConcatenation(base)) return views.Apply(std::exchange(parts, parts.subspan(1)).front());
  return views.Apply(
      x.graph().Repeat(base.node(), MapValues(base.node().inputs, [&](Value part) { return JoinAgain(part, parts); })));
}

// None unless the body reads the state only through them.
std::vector<StatePart> PartsOf(const Loop& loop, size_t index) {
  const Loop::Binding& whole = loop.states[index];
  const Value next = loop.next_states[index];
  std::vector<StatePart> parts;
  if (next.graph().is_inferring() || !(next.count() > 0) ||
      !AxisOfConcatenation(ViewChain::OfRearrangements(next).base()) ||
      !FindParts(next, Layout::RowMajor(ToInts(next.shape())), whole.inner, 0, parts)) {
    return {};
  }
  std::vector bindings{whole};
  for (const StatePart& part : parts) bindings.push_back({part.current, part.current});
  return Body(bindings, Joined(loop.next_states, loop.collected), {}).Reads(whole) ? std::vector<StatePart>() : parts;
}

}  // namespace

SplitStates::SplitStates(Loop& loop) {
  std::vector<Loop::Binding> states;
  std::vector<Value> next_states;
  for (size_t i = 0; i < loop.states.size(); ++i) {
    const std::vector<StatePart> parts = PartsOf(loop, i);
    joined_.push_back(parts.empty() ? Value() : loop.next_states[i]);
    if (parts.empty()) {
      states.push_back(loop.states[i]);
      next_states.push_back(loop.next_states[i]);
    }
    for (const auto& [next, current] : parts) {
      states.push_back({ViewChain(current).Apply(loop.states[i].outer), current});
      next_states.push_back(next);
    }
  }
  loop.states = std::move(states);
  loop.next_states = std::move(next_states);
}

std::vector<Value> SplitStates::Rejoin(std::span<const Value> finals) const {
  return MapValues(joined_, [&](Value next) {
    return next ? JoinAgain(next, finals) : std::exchange(finals, finals.subspan(1)).front();
  });
}

}  // namespace tensord::core
