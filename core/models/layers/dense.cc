#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/layer.h"
#include "core/models/layers/lora.h"

namespace tensord::core {
namespace {

Expr Dense(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 2, kMaxRank);
  const int64_t units = layer.config().Int("units");
  const Expr kernel = AdaptableWeight(layer, "kernel", {x.dim(-1), units});
  const Expr bias = layer.WeightIf("use_bias", "bias", {units});
  const Expr y = Op("matmul", {x, Adapted(layer, "kernel", kernel)});
  return layer.Activate(bias ? y + bias : y);
}

// The letters of an EinsumDense equation, with any ellipsis taken out.
struct Equation {
  explicit Equation(std::string_view text) : elided_first(text.starts_with("...")) {
    std::string letters(text);
    std::erase(letters, '.');
    const size_t comma = letters.find(',');
    const size_t arrow = letters.find("->");
    if (arrow == std::string::npos || comma > arrow) {
      throw InvalidArgument("the equation {} must have the form 'ab,bc->ac'", Quoted(text));
    }
    input = letters.substr(0, comma);
    kernel = letters.substr(comma + 1, arrow - comma - 1);
    output = letters.substr(arrow + 2);
  }

  bool elided_first;
  std::string input;
  std::string kernel;
  std::string output;
};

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

  Shape kernel;
  Ints summed;
  for (const char letter : equation.kernel) {
    if (equation.output.find(letter) == std::string::npos) summed.push_back(std::ssize(kernel));
    kernel.push_back(size_of(letter));
  }
  const Expr weight = AdaptableWeight(layer, "kernel", kernel, {.input_axes = summed});
  const auto product = [&] { return Op("einsum", {config.Text("equation"), x, Adapted(layer, "kernel", weight)}); };

  const std::string_view biased = config.Text("bias_axes");
  if (biased.empty()) return layer.Activate(product());
  if (biased.find_first_not_of(equation.output) != std::string_view::npos) {
    throw InvalidArgument("bias_axes {} must be among the output's, {}", Quoted(biased), Quoted(equation.output));
  }
  Shape bias;
  for (const char letter : equation.output.substr(equation.output.find_first_of(biased))) {
    bias.push_back(biased.find(letter) != std::string_view::npos ? size_of(letter) : 1);
  }
  if (!equation.elided_first) bias.insert(bias.end(), x.rank() - equation.input.size(), 1);
  const Expr offset = layer.Weight("bias", bias);
  return layer.Activate(product() + offset);
}

Expr Embedding(Layer& layer, const Expr& tokens) {
  const Config& config = layer.config();
  const Shape shape{config.Int("input_dim"), config.Int("output_dim")};
  const Expr table = Adapted(layer, "embeddings", AdaptableWeight(layer, "embeddings", shape, {.cast = false}));
  const Expr rows = Op("take", {table, tokens.dtype() == DType::kInt64 ? tokens : Cast(tokens, DType::kInt32), 0});
  return layer.WithMask(Cast(rows, layer.dtype()), config.Flag("mask_zero") ? Op("not_equal", {tokens, 0}) : Expr());
}

Expr Masking(Layer& layer, const Expr& x) {
  const Expr mask = Op("any", {Op("not_equal", {x, layer.config().Value("mask_value")}), -1});
  return layer.WithMask(Where(ExpandDims(mask, -1), x, 0), mask);
}

}  // namespace

void DefineDenseLayers(LayerTable& table) {
  const std::string adaptable = std::string(kLoraOptions) + "quantization_config==null";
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
