#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/layer.h"
#include "core/models/layers/equation.h"
#include "core/models/layers/lora.h"
#include "core/models/layers/quantized.h"

namespace tensord::core {
namespace {

std::optional<Quantization> QuantizationOf(const Layer& layer) {
  return Quantization::FromOption(layer.config()[kQuantization]);
}

// `summed` are the axes of the kernel that count as its inputs, if its shape does not tell.
Expr ApplyProjection(Layer& layer, const Projection& projection, const Expr& x, const Ints& summed = {}) {
  if (const std::optional<Quantization> quantization = QuantizationOf(layer)) {
    return layer.Activate(QuantizedProjection(layer, *quantization, projection, x));
  }
  const Expr weight = AdaptableWeight(layer, "kernel", projection.kernel, {.input_axes = summed});
  const Expr bias = projection.bias ? layer.Weight("bias", *projection.bias) : Expr();
  const Expr y = projection.Multiply(x, Adapted(layer, "kernel", weight));
  return layer.Activate(bias ? y + bias : y);
}

Expr Dense(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 2, kMaxRank);
  const int64_t units = layer.config().Int("units");
  Projection projection{.kernel = {x.dim(-1), units}};
  if (layer.config().Flag("use_bias")) projection.bias = Shape{units};
  return ApplyProjection(layer, projection, x);
}

// `output_shape` leaves out the batch axis, and the elided ones.
std::map<char, Dim> SizesOfLetters(const Equation& equation, const Expr& x, const std::vector<Expr>& output_shape) {
  std::map<char, Dim> sizes;
  const int64_t elided = x.rank() - std::ssize(equation.input);
  for (int64_t axis = equation.elided_first ? elided : 0; const char letter : equation.input) {
    sizes.emplace(letter, x.dim(axis++));
  }
  auto letter = equation.output.rbegin();
  for (auto size = output_shape.rbegin(); size != output_shape.rend() && letter != equation.output.rend(); ++size) {
    const auto* number = size->value().get<Scalar>();
    if (number != nullptr) sizes.insert_or_assign(*letter, number->ToInt64());
    ++letter;
  }
  return sizes;
}

Expr EinsumDense(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  const Equation equation(config.Text("equation"));
  layer.CheckRank(x, std::ssize(equation.input), kMaxRank);
  const std::map<char, Dim> sizes = SizesOfLetters(equation, x, Expr(config.Value("output_shape")).Items());
  const auto size_of = [&](char letter) { return sizes.contains(letter) ? sizes.at(letter) : Dim::Unknown(); };

  Projection projection{.equation = std::string(config.Text("equation"))};
  for (const char letter : equation.kernel) projection.kernel.push_back(size_of(letter));

  const std::string_view biased = config.Text("bias_axes");
  if (biased.find_first_not_of(equation.output) != std::string_view::npos) {
    throw InvalidArgument("bias_axes {} must be among the output's, {}", Quoted(biased), Quoted(equation.output));
  }
  if (!biased.empty()) {
    Shape& bias = projection.bias.emplace();
    for (const char letter : equation.output.substr(equation.output.find_first_of(biased))) {
      bias.push_back(biased.find(letter) != std::string_view::npos ? size_of(letter) : 1);
    }
    if (!equation.elided_first) bias.insert(bias.end(), x.rank() - equation.input.size(), 1);
  }
  return ApplyProjection(layer, projection, x, AxesNotIn(equation.kernel, equation.output));
}

Expr EmbeddedRows(Layer& layer, const Expr& tokens) {
  const Shape shape{layer.config().Int("input_dim"), layer.config().Int("output_dim")};
  if (const std::optional<Quantization> quantization = QuantizationOf(layer)) {
    return QuantizedRows(layer, *quantization, shape, tokens);
  }
  const Expr table = Adapted(layer, "embeddings", AdaptableWeight(layer, "embeddings", shape, {.cast = false}));
  return Op("take", {table, tokens, 0});
}

Expr Embedding(Layer& layer, const Expr& tokens) {
  const Expr rows = EmbeddedRows(layer, tokens.dtype() == DType::kInt64 ? tokens : Cast(tokens, DType::kInt32));
  const Expr mask = layer.config().Flag("mask_zero") ? Op("not_equal", {tokens, 0}) : Expr();
  return layer.WithMask(Cast(rows, layer.dtype()), mask);
}

Expr Masking(Layer& layer, const Expr& x) {
  const Expr mask = Op("any", {Op("not_equal", {x, layer.config().Value("mask_value")}), -1});
  return layer.WithMask(Where(ExpandDims(mask, -1), x, 0), mask);
}

}  // namespace

void DefineDenseLayers(LayerTable& table) {
  const std::string adaptable = std::string(kLoraOptions) + "quantization_config=null";
  const std::string affine = " activation:activation=null *kernel=glorot_uniform *bias=zeros" + adaptable;
  table.Define("Dense", "units:count use_bias=true" + affine, Dense).PassesMask();
  table.Define("EinsumDense", "equation:text output_shape bias_axes:text=null" + affine, EinsumDense);
  table
      .Define("Embedding", "input_dim:count output_dim:count *embeddings=uniform mask_zero=false" + adaptable,
              Embedding)
      .KeepsInputDType();
  table.Define("Masking", "mask_value:any=0.0", Masking);
  table.Define("Identity", "", [](Layer&, const Expr& x) { return x; }).PassesMask();
}

}  // namespace tensord::core
