#include "core/graph/dynamic_slices.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"
#include "core/kernels/indexing.h"

namespace tensord::core {
namespace {

// Both primitives have the whole tensor as their first input, the starts as their last, and an Overhang as attribute.
std::span<const Value> StartsOf(Value y) { return std::span(y.node().inputs).last(y.rank()); }
Overhang OverhangOf(const Ints& attributes) { return static_cast<Overhang>(attributes[0]); }

Layout PlaceOfBlock(std::span<const Tensor> inputs, const Ints& attributes, const Ints& lengths) {
  const Ints& whole = inputs[0].sizes();
  const std::span starts = inputs.last(whole.size());
  Layout place = Layout::RowMajor(whole);
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    int64_t start = starts[axis].elements<int64_t>().front();
    if (start < 0) start += whole[axis];
    const int64_t inside = std::clamp<int64_t>(start, 0, whole[axis] - lengths[axis]);
    if (inside != start && OverhangOf(attributes) == Overhang::kRefuse) {
      Shape given;
      for (const Tensor& each : starts) given.emplace_back(each.elements<int64_t>().front());
      FailBlockOutside(ToShape(lengths), given, ToShape(whole));
    }
    place.offset += inside * place.strides[axis];
  }
  place.sizes = lengths;
  return place;
}

constexpr Primitive kDynamicSlice{
    .name = "dynamic_slice",
    .gradient =
        [](Value y, Value dy, size_t) {
          return UpdateSlice(FullLike(y.input(0), 0), StartsOf(y), dy, OverhangOf(y.attributes()));
        },
    .kernel =
        [](const KernelCall& call) {
          ReadThrough(call.context, call.inputs[0], PlaceOfBlock(call.inputs, call.attributes, call.result().sizes()),
                      call.result());
        },
};

constexpr Primitive kUpdateSlice{
    .name = "update_slice",
    .gradient =
        [](Value y, Value dy, size_t input) {
          const Value block = y.input(1);
          return input == 0 ? UpdateSlice(dy, StartsOf(y), FullLike(block, 0), OverhangOf(y.attributes()))
                            : DynamicSlice(dy, StartsOf(y), block.shape(), OverhangOf(y.attributes()));
        },
    .kernel =
        [](const KernelCall& call) {
          const Tensor& block = call.inputs[1];
          CopyUnlessSame(call.context, call.inputs[0], call.result());
          WriteThrough(call.context, block, PlaceOfBlock(call.inputs, call.attributes, block.sizes()), call.result());
        },
    .changes =
        [](std::span<const Tensor> inputs, const Ints& attributes) {
          return ExtentsThrough(inputs[0], PlaceOfBlock(inputs, attributes, inputs[1].sizes()));
        },
};

void CheckBlockFits(const Shape& lengths, const Shape& whole) {
  const auto may_fit = [](Dim length, Dim size) { return !(length < 0 || length > size); };
  if (!std::ranges::equal(lengths, whole, may_fit)) {
    throw InvalidArgument("a slice of sizes {} does not lie within shape {}, wherever it starts", lengths, whole);
  }
}

std::vector<Value> FollowedBy(std::vector<Value> inputs, std::span<const Value> starts) {
  inputs.insert(inputs.end(), starts.begin(), starts.end());
  return inputs;
}

}  // namespace

Value DynamicSlice(Value x, std::span<const Value> starts, Shape lengths, Overhang overhang) {
  CheckBlockFits(lengths, x.shape());
  return x.graph().Add(kDynamicSlice, FollowedBy({x}, starts), x.dtype(), std::move(lengths),
                       {static_cast<int64_t>(overhang)});
}

Value UpdateSlice(Value base, std::span<const Value> starts, Value block, Overhang overhang) {
  CheckBlockFits(block.shape(), base.shape());
  return base.graph().Add(kUpdateSlice, FollowedBy({base, block}, starts), base.dtype(), base.shape(),
                          {static_cast<int64_t>(overhang)});
}

bool IsUpdateSlice(Value x) { return &x.node().primitive == &kUpdateSlice; }

void FailBlockOutside(const Shape& lengths, const Shape& starts, const Shape& whole) {
  throw InvalidArgument("a slice of sizes {} from {} on does not lie within shape {}", lengths, starts, whole);
}

}  // namespace tensord::core
