#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/layers/activations.h"
#include "core/models/layers/quantized.h"

namespace tensord::core {
namespace {

// Those of the keys, and those of the queries in a column. Both have an axis for the batch.
std::pair<Expr, Expr> Positions(const Layer& layer, const Expr& query, const Expr& key) {
  const auto of = [&](const Expr& x) { return ExpandDims(Op(layer.tracing().context, "arange", {x.Size(1)}), 0); };
  return {ExpandDims(of(key), 1), ExpandDims(of(query), 2)};
}

Expr CausalMask(const Layer& layer, const Expr& query, const Expr& key) {
  const bool is_causal = layer.IsSet("use_causal_mask") || layer.config().Flag("causal");
  layer.tracing().differs_from_keras_3 |= layer.config().Flag("causal");
  if (!is_causal) return {};
  const auto [keys, queries] = Positions(layer, query, key);
  return Op("less_equal", {keys, queries});
}

// The equation of a kernel that takes the last `count` axes of the input, and gives its other axes.
std::string TensordotEquation(int64_t count, int64_t kernel_rank) {
  std::string letters;
  for (int64_t axis = 0; axis < kernel_rank; ++axis) letters += static_cast<char>('a' + axis);
  return fmt::format("...{},{}->...{}", letters.substr(0, count), letters, letters.substr(count));
}

// Replaces the last `count` axes of `x` by `sizes`, with the weights of that part.
Expr Project(const Layer& layer, std::string_view part, const Expr& x, int64_t count, const Shape& sizes) {
  Layer dense = layer.Part(part);
  const Shape shape = Splice(sizes, 0, 0, SubShape(x.shape(), x.rank() - count, x.rank()));
  if (const std::optional<Quantization> quantization = Quantization::OfPart(layer.definition().config(), part)) {
    Projection projection{.equation = TensordotEquation(count, std::ssize(shape)), .kernel = shape};
    if (layer.config().Flag("use_bias")) projection.bias = sizes;
    return QuantizedProjection(dense, *quantization, projection, x);
  }
  const Expr y = Op("tensordot", {x, dense.Weight("kernel", shape, {.input_axes = AxisRange(0, count)}), count});
  const Expr bias = dense.WeightIf("use_bias", "bias", sizes);
  return bias ? y + bias : y;
}

bool DetachesMasks(const Layer& layer) {
  return layer.kind().name == "MultiHeadAttention" && layer.dialect().attention_detaches_masks;
}

// Which keys each query may attend to.
struct Visibility {
  Expr mask;  // (batch, queries, keys), or None.
  // The releases of Keras differ only for a query that may attend to nothing, and a causal mask alone leaves none.
  bool may_hide_all;
};

Visibility AttentionMask(Layer& layer, const Expr& query, const Expr& value) {
  const auto along = [](const Expr& mask, int64_t new_axis) { return mask ? ExpandDims(mask, new_axis) : Expr(); };
  const auto given_or_own = [&](std::string_view mask, const Expr& x) {
    return layer[mask] || !x || !layer.dialect().attention_has_masks ? layer[mask] : layer.AttachedMaskOf(x);
  };
  // Keras takes the mask that it detaches from the query, whatever the argument says.
  Expr mask = along(DetachesMasks(layer) ? layer.AttachedMaskOf(query) : given_or_own("query_mask", query), -1);
  mask = BothMasks(mask, along(given_or_own("value_mask", value), -2));
  mask = BothMasks(mask, along(given_or_own("key_mask", layer["key"]), -2));
  mask = BothMasks(mask, layer["attention_mask"]);
  layer.NoteFoundMask("attention_mask", mask);
  const bool may_hide_all = static_cast<bool>(mask);
  mask = BothMasks(mask, CausalMask(layer, query, value));
  if (layer.config().Has("sliding_window")) {
    // As two comparisons, which attention makes as it goes.
    const auto [keys, queries] = Positions(layer, query, value);
    const int64_t window = std::min<int64_t>(layer.config().Int("sliding_window"), INT32_MAX / 2);
    mask = BothMasks(mask, BothMasks(Op("less", {keys, queries + window}), Op("less", {queries - window, keys})));
  }
  return {mask, may_hide_all};
}

// The outputs and the scores, for tensors of (batch, ..., heads, depth) and any axes to attend over.
std::vector<Expr> AttendOverAxes(const Layer& layer, const Expr& query, const Expr& key, const Expr& value,
                                 const Ints& axes, const Expr& mask, HiddenRow hidden) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  const std::string target(kLetters.substr(0, query.rank()));
  std::string source = target;
  std::string scores;
  for (const int64_t axis : OtherAxes(axes, query.rank() - 1)) scores += target[axis];
  for (const int64_t axis : axes) scores += target[axis];
  for (const int64_t axis : axes) scores += source[axis] = static_cast<char>('A' + axis);

  const double scale = 1 / std::sqrt(static_cast<double>(query.dim(-1).value()));
  const Expr logits = Op("einsum", {fmt::format("{},{}->{}", source, target, scores), key, query * scale});
  const Expr shares = MaskedSoftmax(logits, AxisRange(logits.rank() - std::ssize(axes), logits.rank()), mask, hidden);
  const Expr kept = layer.Dropout(shares, layer.config().Number("dropout"));
  return {Op("einsum", {fmt::format("{},{}->{}", scores, source, target), kept, value}), shares};
}

std::vector<Expr> Attend(const Layer& layer, const Expr& query, const Expr& key, const Expr& value,
                         Visibility visibility) {
  auto& [mask, may_hide_all] = visibility;
  const Config& config = layer.config();
  const int64_t rank = query.rank();
  const Ints axes =
      config.Has("attention_axes") ? NormalizeAxes(config.List("attention_axes"), rank - 1) : AxisRange(1, rank - 2);
  if (axes.empty()) throw InvalidArgument("there is no axis to attend over; give (batch, steps, features)");
  const int64_t score_rank = rank - 1 + std::ssize(axes);
  const int64_t heads_axis = -2 * std::ssize(axes) - 1;
  while (mask && mask.rank() < score_rank) mask = ExpandDims(mask, std::max(heads_axis, -mask.rank() - 1));

  // Keras chooses likewise, and the two differ where a query may attend to nothing.
  const bool is_plain = config.Number("dropout") == 0 && !layer.IsSet("return_attention_scores") && axes == Ints{1};
  if (!is_plain || rank != 4 || (may_hide_all && !layer.dialect().attention_is_fused && !layer.tracing().is_compared)) {
    return AttendOverAxes(layer, query, key, value, axes, mask, may_hide_all ? HiddenRowOf(layer) : HiddenRow::kZeros);
  }
  return {Op("dot_product_attention", {query, key, value}, {{"mask", mask}})};
}

std::pair<Expr, Expr> KeyAndValue(const Layer& layer) {
  const Expr value = layer["value"];
  if (!value) throw InvalidArgument("it takes a query and a value; for self-attention give the same tensor twice");
  return {layer["key"] ? layer["key"] : value, value};
}

Expr MultiHeadAttention(Layer& layer, const Expr& query) {
  const Config& config = layer.config();
  const auto [key, value] = KeyAndValue(layer);
  constexpr int64_t kHighestRank = 16;
  for (const Expr& x : {query, key, value}) layer.CheckRank(x, 2, kHighestRank);

  const Shape key_sizes{config.Int("num_heads"), config.Int("key_dim")};
  const Shape value_sizes{key_sizes[0], config.Has("value_dim") ? config.Int("value_dim") : key_sizes[1]};
  const Expr queries = Project(layer, "query_dense", query, 1, key_sizes);
  const Expr keys = Project(layer, "key_dense", key, 1, key_sizes);
  const Expr gate = config.Flag("use_gate") ? Project(layer, "gate_dense", query, 1, value_sizes) : Expr();
  const Expr values = Project(layer, "value_dense", value, 1, value_sizes);
  std::vector<Expr> results = Attend(layer, queries, keys, values, AttentionMask(layer, query, value));

  const Shape output_sizes = config.Has("output_shape") ? ToShape(config.List("output_shape")) : Shape{query.dim(-1)};
  Expr& y = results.front();
  y = Project(layer, "output_dense", gate ? y * Op("sigmoid", {gate}) : y, 2, output_sizes);

  auto& masks = layer.tracing().masks;
  const bool passes_mask = layer.dialect().attention_has_masks;
  if (const auto own = masks.find(query.symbol()); own != masks.end() && passes_mask) {
    masks.insert_or_assign(y.symbol(), Tracing::Mask{y.symbol(), own->second.value, own->second.detached});
  }
  for (const Expr& x : {query, key, value}) {
    if (const auto mask = masks.find(x.symbol()); mask != masks.end()) mask->second.detached |= DetachesMasks(layer);
  }
  return layer.IsSet("return_attention_scores") ? results : y;
}

Expr GroupedQueryAttention(Layer& layer, const Expr& query) {
  const Config& config = layer.config();
  const auto [key, value] = KeyAndValue(layer);
  for (const Expr& x : {query, key, value}) layer.CheckRank(x, 3);
  const int64_t heads = config.Int("num_query_heads");
  const int64_t groups = config.Int("num_key_value_heads");
  if (heads % groups != 0) {
    throw InvalidArgument("num_key_value_heads is {}, but must divide num_query_heads, {}", groups, heads);
  }

  const Shape sizes{heads, config.Int("head_dim")};
  const auto shared = [&](std::string_view part, const Expr& x) {
    return Op("repeat", {Project(layer, part, x, 1, {groups, sizes[1]}), heads / groups, 2});
  };
  const Expr queries = Project(layer, "_query_dense", query, 1, sizes);
  const Expr keys = shared("_key_dense", key);
  const Expr gate = config.Flag("use_gate") ? Project(layer, "_gate_dense", query, 1, sizes) : Expr();
  const Expr values = shared("_value_dense", value);
  std::vector<Expr> results = Attend(layer, queries, keys, values, AttentionMask(layer, query, value));

  Expr& y = results.front();
  y = Project(layer, "_output_dense", gate ? y * Op("sigmoid", {gate}) : y, 2, {query.dim(-1)});
  layer.WithMask(y, layer.MaskOf(query));
  return layer.IsSet("return_attention_scores") ? results : y;
}

using Score = Expr (*)(Layer&, const Expr& query, const Expr& key);

// Each query plus each key.
Expr Sums(const Expr& query, const Expr& key) { return ExpandDims(query, -2) + ExpandDims(key, -3); }

Expr LuongScore(Layer& layer, const Expr& query, const Expr& key) {
  const Layer::WeightOptions one{.initializer = Ones};
  const bool is_dot = layer.config().Text("score_mode") == "dot";
  Expr terms = is_dot ? Op("matmul", {query, Op("swapaxes", {key, -2, -1})}) : Sums(query, key);
  if (layer.config().Flag("use_scale")) terms = terms * layer.Weight("scale", {}, one);
  return is_dot ? terms : layer.Weight("concat_score_weight", {}, one) * Sum(Op("tanh", {terms}), -1);
}

Expr BahdanauScore(Layer& layer, const Expr& query, const Expr& key) {
  const Expr terms = Op("tanh", {Sums(query, key)});
  const Expr scale = layer.WeightIf("use_scale", "scale", {query.dim(-1)});
  return Sum(scale ? scale * terms : terms, -1);
}

template <Score kScore>
Expr SingleHeadAttention(Layer& layer, const Expr& inputs) {
  const std::vector<Expr> items = inputs.Items();
  if (items.size() != 2 && items.size() != 3) throw InvalidArgument("it takes [query, value] or [query, value, key]");
  std::vector<Expr> masks = layer["mask"].Items();
  masks.resize(2);

  const Expr scores = kScore(layer, items[0], items.back());
  const Expr mask = BothMasks(masks[1] ? ExpandDims(masks[1], -2) : Expr(), CausalMask(layer, items[0], items[1]));
  // With one mask for both, a query that may attend to nothing is itself masked.
  const bool is_one_mask = masks[0] && masks[1] && masks[0].symbol() == masks[1].symbol();
  const bool shows_hidden_rows = masks[1] && (!is_one_mask || layer.IsSet("return_attention_scores"));
  Expr shares;
  if (shows_hidden_rows && layer.dialect().single_head_attention_zeroes) {
    shares = MaskedSoftmax(scores, {-1}, mask, HiddenRow::kZeros);
  } else {
    const double drop = scores.dtype() == DType::kFloat16 ? 65504 : 1e9;
    shares = Op("softmax", {mask ? scores - Cast(Op("logical_not", {mask}), scores.dtype()) * drop : scores});
  }
  shares = layer.Dropout(shares, layer.config().Number("dropout"));
  Expr y = Op("matmul", {shares, items[1]});
  if (masks[0]) y = layer.WithMask(Where(ExpandDims(masks[0], -1), y, 0), masks[0]);
  return layer.IsSet("return_attention_scores") ? List({y, shares}) : y;
}

}  // namespace

void DefineAttentionLayers(LayerTable& table) {
  const std::string dropout = " dropout:fraction=0 seed:integer=null";
  const auto define_with_heads = [&](const char* name, const char* options, LayerClass::Function function) -> auto& {
    const char* common =
        " use_bias=true use_gate=false sliding_window:count=null flash_attention=null *kernel=glorot_uniform "
        "*bias=zeros softmax_robust_masking=false";
    return table.Define(name, options + dropout + common, function)
        .CalledWith({"query", "value", "key", "query_mask", "value_mask", "key_mask", "attention_mask",
                     "return_attention_scores", "training", "use_causal_mask"});
  };
  define_with_heads(
      "MultiHeadAttention",
      "num_heads:count key_dim:count value_dim:count=null output_shape:count=null attention_axes:integer=null",
      MultiHeadAttention);
  define_with_heads("GroupedQueryAttention", "head_dim:count num_query_heads:count num_key_value_heads:count",
                    GroupedQueryAttention)
      .In("keras.src.layers.attention.grouped_query_attention")
      .alias = "GroupQueryAttention";

  const auto define = [&](const char* name, const char* options, LayerClass::Function function) {
    table.Define(name, options + dropout, function)
        .CalledWith({"inputs", "mask", "training", "return_attention_scores", "use_causal_mask"})
        .TakesList();
  };
  define("Attention", "use_scale=false score_mode=dot|concat causal=false", SingleHeadAttention<LuongScore>);
  define("AdditiveAttention", "use_scale=true causal=false", SingleHeadAttention<BahdanauScore>);
}

}  // namespace tensord::core
