#include "core/models/layers/categories.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "core/base/error.h"
#include "core/models/layer_class.h"

namespace tensord::core {
namespace {

Expr WithoutUnitAxis(const Expr& x, int64_t least_rank) {
  return x.rank() >= least_rank && x.dim(-1) == 1 ? Op("squeeze", {x, -1}) : x;
}

// Sums over `axis` of the one-hot encoding, without making that.
Expr CountAlong(const Expr& ids, int64_t axis, int64_t depth, const Expr& weights) {
  std::vector<Expr> sizes = ids.Sizes();
  sizes[axis] = 1;
  const Expr rows = Product(sizes);
  const Expr row = Reshape(Op(*ids.context(), "arange", {rows}, {{"dtype", DType::kInt64}}), sizes);
  const Expr fits = Op("logical_and", {Op("greater_equal", {ids, 0}), Op("less", {ids, depth})});
  const Expr cells = Where(fits, row * depth + ids, -1);
  const Expr terms = Op("broadcast_to", {weights, ids.Sizes()});
  sizes.erase(sizes.begin() + axis);
  sizes.emplace_back(depth);
  const Expr total = Cast(Op(*ids.context(), "array", {rows}), DType::kInt64) * depth;
  return Reshape(Op("segment_sum", {Op("ravel", {terms}), Op("ravel", {cells}), total}), sizes);
}

Expr CategoryEncoding(Layer& layer, const Expr& x) {
  const Expr weights = layer["count_weights"];
  if (weights && layer.config().Text("output_mode") != "count") {
    throw InvalidArgument("count_weights are only for the output_mode 'count'");
  }
  return EncodeCategories(layer, x, layer.config().Int("num_tokens"), layer.dtype(), weights);
}

// TensorFlow rounds the boundaries to float32.
Expr Discretization(Layer& layer, const Expr& x) {
  const Json& given = layer.config()["bin_boundaries"];
  if (!given.is_array() || !std::ranges::all_of(given, &Json::is_number) ||
      !std::ranges::is_sorted(given.get_ref<const Json::array_t&>(), std::less())) {
    throw InvalidArgument("'bin_boundaries' is {}, but must be a list of ascending numbers; adapt the layer in Keras",
                          Excerpt(given));
  }
  const Expr boundaries =
      Op(layer.tracing().context, "array", {layer.config().Value("bin_boundaries"), DType::kFloat32});
  const Expr bins =
      Op("searchsorted", {boundaries, x.dtype() == DType::kFloat64 ? x : Cast(x, DType::kFloat32), "right"});
  const DType of_indices = layer.dialect().is_keras_2 ? DType::kInt64 : DType::kInt32;
  return EncodeCategories(layer, bins, std::ssize(given) + 1,
                          layer.config().Text("output_mode") == "int" ? of_indices : layer.dtype());
}

Expr EncodeHashes(const Layer& layer, const Expr& hashes) {
  return EncodeCategories(layer, hashes, layer.config().Int("num_bins"), layer.dtype());
}

Expr Hashing(Layer& layer, const Expr& inputs) {
  const Config& config = layer.config();
  const Expr x = config.Text("output_mode") == "one_hot" ? WithoutUnitAxis(inputs, 1) : inputs;
  const bool masks = config.Has("mask_value") && config.Int("num_bins") > 1;
  const Expr hashes =
      Op("hash_bucket", {IsFloat(x.dtype()) ? Cast(x, DType::kInt64) : x, config.Int("num_bins") - (masks ? 1 : 0),
                         config.Has("salt") ? Expr(config.List("salt", 2)) : Expr()});
  return EncodeHashes(layer, masks ? Where(Op("equal", {x, config.Value("mask_value")}), 0, hashes + 1) : hashes);
}

Expr HashedCrossing(Layer& layer, const Expr& inputs) {
  for (const Expr& x : inputs.Items()) {
    if (x.rank() < 2 || (x.rank() == 2 && !Differ(x.dim(1), 1))) continue;
    throw InvalidArgument("an input has shape {}, but must have one value for each sample", x.shape());
  }
  return EncodeHashes(layer, Op("hash_crossing", {inputs, layer.config().Int("num_bins")}));
}

}  // namespace

Expr EncodeCategories(const Layer& layer, const Expr& ids, int64_t depth, DType dtype, const Expr& weights) {
  const std::string_view mode = layer.config().Text("output_mode");
  if (mode == "int") return Cast(ids, dtype);
  const Expr x = Cast(ids.rank() == 0 ? ExpandDims(ids, -1) : ids, DType::kInt64);
  const bool sparse = layer.config().Flag("sparse");
  if (mode == "one_hot") return Op("one_hot", {WithoutUnitAxis(x, 2), depth, -1, dtype, sparse});
  if (mode == "multi_hot" || mode == "binary") return Op("multi_hot", {x, depth, -1, dtype, sparse});

  const int64_t axis = x.rank() > 1 ? 1 : 0;
  const Expr terms = Op(layer.tracing().context, "array", {weights ? weights : 1, dtype});
  if (!sparse) return CountAlong(x, axis, depth, terms);
  return Sum(Op("one_hot", {x, depth, -1, dtype, true}) * ExpandDims(terms, -1), axis);
}

void DefineCategoryLayers(LayerTable& table) {
  table
      .Define("CategoryEncoding", "num_tokens:count output_mode=multi_hot|one_hot|count|binary sparse=false",
              CategoryEncoding)
      .CalledWith({"inputs", "count_weights"})
      .KeepsInputDType();
  table.Define(
      "Discretization",
      "bin_boundaries=null num_bins:integer=null epsilon=0.01 output_mode=int|one_hot|multi_hot|count sparse=false",
      Discretization);
  table
      .Define("Hashing",
              "num_bins:count mask_value=null salt:integer=null output_mode=int|one_hot|multi_hot|count sparse=false",
              Hashing)
      .KeepsInputDType();
  table.Define("HashedCrossing", "num_bins:count output_mode=int|one_hot sparse=false", HashedCrossing)
      .TakesList()
      .KeepsInputDType();

  // The two that only a FeatureSpace makes.
  table.Define("TFDIdentity", "", [](Layer&, const Expr& x) { return Op("copy", {x}); }).In(kFeatureSpaceModule);
  table
      .Define("TFDConcat", "axis:integer",
              [](Layer& layer, const Expr& xs) { return Op("concatenate", {xs, layer.config().Int("axis")}); })
      .TakesList()
      .In(kFeatureSpaceModule);
}

}  // namespace tensord::core
