#include <string>

#include "core/base/error.h"
#include "core/models/layer.h"

namespace tensord::core {
namespace {

Expr Pool(const Layer& layer, std::string_view op, const Expr& x) {
  const Config& config = layer.config();
  layer.CheckRank(x, layer.kind().spatial_rank + 2);
  return Op(
      op, {x, config.Value("pool_size"), config.Value("strides"), config.Text("padding"), config.Text("data_format")});
}

Expr PoolGlobally(const Layer& layer, std::string_view op, const Expr& x) {
  const int64_t rank = layer.kind().spatial_rank;
  layer.CheckRank(x, rank + 2);
  const int64_t first = layer.channels_first() ? 2 : 1;
  return Op(op, {x, AxisRange(first, first + rank), layer.config().Flag("keepdims")});
}

Expr GlobalAveragePooling(Layer& layer, const Expr& x) {
  if (!layer["mask"]) return PoolGlobally(layer, "mean", x);
  const Expr mask = ExpandDims(Cast(layer["mask"], DType::kBool), layer.channel_axis());
  return PoolGlobally(layer, "sum", Where(mask, x, 0)) / PoolGlobally(layer, "sum", Cast(mask, x.dtype()));
}

}  // namespace

void DefinePoolingLayers(LayerTable& table) {
  const std::string format = kDataFormatOption;
  const std::string window = format + "pool_size:count=2 strides:count=null padding=valid|same";
  const std::string global = format + "keepdims=false";

  for (int rank = 1; rank <= 3; ++rank) {
    const auto define = [&](std::string_view stem, std::string_view short_stem, const std::string& options,
                            LayerClass::Function function) -> LayerClass& {
      LayerClass& defined = table.Define(fmt::format("{}Pooling{}D", stem, rank), options, function);
      defined.alias = fmt::format("{}Pool{}D", short_stem, rank);
      return defined;
    };
    define("Max", "Max", window, [](Layer& layer, const Expr& x) { return Pool(layer, "max_pool", x); });
    define("Average", "Avg", window, [](Layer& layer, const Expr& x) { return Pool(layer, "average_pool", x); });
    define("GlobalMax", "GlobalMax", global, [](Layer& layer, const Expr& x) { return PoolGlobally(layer, "max", x); });
    LayerClass& average = define("GlobalAverage", "GlobalAvg", global, GlobalAveragePooling);
    if (rank == 1) average.CalledWith({"inputs", "mask"});
  }
}

}  // namespace tensord::core
