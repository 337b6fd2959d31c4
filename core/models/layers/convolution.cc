#include <string>

#include "core/base/error.h"
#include "core/models/layer.h"
#include "core/models/layers/lora.h"

namespace tensord::core {
namespace {

Dim Channels(const Layer& layer, const Expr& x) {
  layer.CheckRank(x, layer.kind().spatial_rank + 2);
  return x.dim(layer.channel_axis());
}

Shape KernelShape(const Layer& layer, Dim second_last, Dim last) {
  Shape shape = ToShape(layer.config().List("kernel_size", layer.kind().spatial_rank));
  shape.insert(shape.end(), {second_last, last});
  return shape;
}

// Pads the start of the time axis, so that no output depends on a later input.
Expr PadCausally(const Layer& layer, const Expr& x) {
  const Dim reach = Dim(layer.config().Int("dilation_rate")) * (layer.config().Int("kernel_size") - 1);
  std::vector<Expr> widths(3, Ints{0, 0});
  widths[layer.channels_first() ? 2 : 1] = Ints{reach.value(), 0};
  return Op("pad", {x, widths});
}

// `operands` are the input and the kernels.
Expr Convolve(const Layer& layer, std::string_view op, std::vector<Expr> operands) {
  const Config& config = layer.config();
  const bool causal = config.Text("padding") == "causal";
  if (causal) operands.front() = PadCausally(layer, operands.front());
  operands.insert(operands.end(), {config.Value("strides"), causal ? "valid" : config.Text("padding")});
  if (op == "conv_transpose") operands.emplace_back(config.Value("output_padding"));
  return Op(op, operands,
            {{"data_format", config.Text("data_format")}, {"dilation_rate", config.Value("dilation_rate")}});
}

Expr Finish(Layer& layer, const Expr& y) {
  Expr bias = layer.WeightIf("use_bias", "bias", {y.dim(layer.channel_axis())});
  if (bias && layer.channels_first()) bias = ExpandDims(bias, AxisRange(1, y.rank() - 1));
  return layer.Activate(bias ? y + bias : y);
}

Expr Conv(Layer& layer, const Expr& x) {
  const int64_t groups = layer.config().Int("groups");
  const int64_t filters = layer.config().Int("filters");
  const Dim channels = Channels(layer, x);
  if (Differ(channels % groups, 0) || filters % groups != 0) {
    throw InvalidArgument("groups is {}, but must divide both the {} channels and the {} filters", groups, channels,
                          filters);
  }
  const Expr kernel = AdaptableWeight(layer, "kernel", KernelShape(layer, channels / groups, filters));
  if (layer.config().Has("lora_rank")) layer.WeightIf("use_bias", "bias", {filters});  // Before the factors.
  return Finish(layer, Convolve(layer, "conv", {x, Adapted(layer, "kernel", kernel)}));
}

Expr ConvTranspose(Layer& layer, const Expr& x) {
  const Expr kernel = layer.Weight("kernel", KernelShape(layer, layer.config().Int("filters"), Channels(layer, x)));
  return Finish(layer, Convolve(layer, "conv_transpose", {x, kernel}));
}

Expr DepthwiseKernel(Layer& layer, std::string_view name, const Expr& x) {
  const Shape shape = KernelShape(layer, Channels(layer, x), layer.config().Int("depth_multiplier"));
  return layer.Weight(name, shape, {.options_of = "depthwise"});
}

Expr DepthwiseConv(Layer& layer, const Expr& x) {
  return Finish(layer, Convolve(layer, "depthwise_conv", {x, DepthwiseKernel(layer, "kernel", x)}));
}

Expr SeparableConv(Layer& layer, const Expr& x) {
  const Expr depthwise = DepthwiseKernel(layer, "depthwise_kernel", x);
  Shape shape(layer.kind().spatial_rank, 1);
  shape.insert(shape.end(), {depthwise.dim(-2) * depthwise.dim(-1), layer.config().Int("filters")});
  const Expr pointwise = layer.Weight("pointwise_kernel", shape, {.options_of = "pointwise"});
  return Finish(layer, Convolve(layer, "separable_conv", {x, depthwise, pointwise}));
}

}  // namespace

void DefineConvolutionLayers(LayerTable& table) {
  const std::string common =
      std::string("kernel_size:count strides:count=1") + kDataFormatOption +
      "dilation_rate:count=1 activation:activation=null use_bias=true *bias=zeros padding=valid|same";
  constexpr std::string_view kFull = "filters:count *kernel=glorot_uniform";
  constexpr std::string_view kDepthwise = "depth_multiplier:count=1 *depthwise=glorot_uniform";

  for (int rank = 1; rank <= 3; ++rank) {
    table
        .Define(fmt::format("Conv{}D", rank),
                fmt::format("{}{} {} groups:count=1{}", common, rank == 1 ? "|causal" : "", kFull, kLoraOptions), Conv)
        .alias = fmt::format("Convolution{}D", rank);
    table.Define(fmt::format("Conv{}DTranspose", rank),
                 fmt::format("{} {} output_padding:integer=null groups==1", common, kFull), ConvTranspose);
    if (rank == 3) break;
    table.Define(fmt::format("DepthwiseConv{}D", rank), fmt::format("{} {} groups==1", common, kDepthwise),
                 DepthwiseConv);
    table.Define(fmt::format("SeparableConv{}D", rank),
                 fmt::format("{}{} {} filters:count *pointwise=glorot_uniform groups==1", common,
                             rank == 1 ? "|causal" : "", kDepthwise),
                 SeparableConv);
  }
}

}  // namespace tensord::core
