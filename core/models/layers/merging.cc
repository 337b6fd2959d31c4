#include <algorithm>

#include "core/base/error.h"
#include "core/models/layer.h"

namespace tensord::core {
namespace {

std::vector<Expr> Pair(const Expr& inputs) {
  std::vector<Expr> items = inputs.Items();
  if (items.size() != 2) throw InvalidArgument("it takes a list of two tensors, but got {}", items.size());
  return items;
}

// Keras lines up inputs of lower rank by their batch axis and their last ones.
std::vector<Expr> Aligned(const Expr& inputs) {
  std::vector<Expr> items = inputs.Items();
  const int64_t rank = std::ranges::max(items, {}, &Expr::rank).rank();
  for (Expr& x : items) {
    if (x.rank() < rank && x.rank() > 0) x = ExpandDims(x, AxisRange(1, 1 + rank - x.rank()));
  }
  return items;
}

Expr Fold(std::string_view op, const std::vector<Expr>& items) {
  Expr result = items.front();
  for (size_t i = 1; i < items.size(); ++i) result = Op(op, {result, items[i]});
  return result;
}

// Keras keeps what any input keeps, and has no mask unless all have one. Before 3.4 it kept what all the masks do.
Expr WithMergedMask(const Layer& layer, const Expr& y, const Expr& inputs) {
  std::vector<Expr> masks;
  bool detached = false;
  for (const Expr& x : inputs.Items()) {
    if (const Expr mask = layer.MaskOf(x)) masks.push_back(mask);
    detached = detached || !layer.AttachedMaskOf(x);
  }
  const auto is_first = [&](const Expr& mask) { return mask.symbol() == masks.front().symbol(); };
  const bool is_complete = masks.size() == inputs.Items().size();
  const bool is_same = std::ranges::all_of(masks, is_first);
  if (masks.empty()) return y;
  if (!(is_complete && is_same) && layer.dialect().merges_intersect_masks) {
    return layer.WithMask(y, Fold("logical_and", masks));
  }
  if (!is_complete) return y;
  layer.WithMask(y, is_same ? masks.front() : Fold("logical_or", masks));
  layer.tracing().masks.at(y.symbol()).detached = detached;
  return y;
}

// For the layers in which a masked step of an input counts as absent. None for an input without a mask.
Expr PresenceOf(const Layer& layer, const Expr& x) {
  const Expr mask = layer.AttachedMaskOf(x);
  return mask && !layer.dialect().merges_intersect_masks ? ExpandDims(mask, -1) : Expr();
}

Expr Extreme(const Layer& layer, std::string_view op, const Expr& inputs) {
  const std::vector<Expr> items = Aligned(inputs);
  Expr y = items.front();
  Expr y_present = PresenceOf(layer, y);
  for (size_t i = 1; i < items.size(); ++i) {
    const Expr present = PresenceOf(layer, items[i]);
    const Expr x = present ? Where(present, items[i], y) : items[i];
    y = Op(op, {y_present ? Where(y_present, y, x) : y, x});
    y_present = present && y_present ? Op("logical_or", {y_present, present}) : Expr();
  }
  return WithMergedMask(layer, y, inputs);
}

Expr Multiply(Layer& layer, const Expr& inputs) {
  std::vector<Expr> factors = Aligned(inputs);
  std::vector<Expr> presences;
  for (Expr& x : factors) {
    if (const Expr present = PresenceOf(layer, x)) x = Where(presences.emplace_back(present), x, 1);
  }
  const Expr y = Fold("multiply", factors);
  const bool all_masked = presences.size() == factors.size();
  return WithMergedMask(layer, all_masked ? Where(Fold("logical_or", presences), y, 0) : y, inputs);
}

Expr Concatenate(Layer& layer, const Expr& inputs) {
  const int64_t axis = layer.config().Int("axis");
  Expr y = Op("concatenate", {inputs, axis});
  std::vector<Expr> items = inputs.Items();
  if (std::ranges::none_of(items, [&](const Expr& x) { return layer.MaskOf(x).is_tensor(); })) return y;

  for (Expr& x : items) {
    const Expr mask = layer.MaskOf(x);
    x = mask ? Op("broadcast_to", {mask.rank() < x.rank() ? ExpandDims(mask, -1) : mask, x.Sizes()})
             : Op("ones_like", {x, DType::kBool});
  }
  return layer.WithMask(
      y, Op(layer.dialect().merges_intersect_masks ? "all" : "any", {Op("concatenate", {items, axis}), -1}));
}

Expr Dot(Layer& layer, const Expr& inputs) {
  std::vector<Expr> factors = Pair(inputs);
  const Ints axes = layer.config().List("axes", 2);
  if (layer.config().Flag("normalize")) {
    for (const size_t i : {0, 1}) factors[i] = Op("normalize", {factors[i], axes[i]});
  }
  return Op("batch_dot", {factors[0], factors[1], axes});
}

}  // namespace

void DefineMergingLayers(LayerTable& table) {
  const auto define = [&](const char* name, const char* options, LayerClass::Function function) {
    table.Define(name, options, function).TakesList();
  };
  define("Add", "",
         [](Layer& layer, const Expr& inputs) { return WithMergedMask(layer, Fold("add", Aligned(inputs)), inputs); });
  define("Subtract", "", [](Layer& layer, const Expr& inputs) {
    return WithMergedMask(layer, Fold("subtract", Aligned(Pair(inputs))), inputs);
  });
  define("Average", "", [](Layer& layer, const Expr& inputs) {
    return WithMergedMask(layer, Fold("add", Aligned(inputs)) / std::ssize(inputs.Items()), inputs);
  });
  define("Multiply", "", Multiply);
  define("Maximum", "", [](Layer& layer, const Expr& inputs) { return Extreme(layer, "maximum", inputs); });
  define("Minimum", "", [](Layer& layer, const Expr& inputs) { return Extreme(layer, "minimum", inputs); });
  define("Concatenate", "axis=-1", Concatenate);
  define("Dot", "axes:integer normalize=false", Dot);
}

}  // namespace tensord::core
