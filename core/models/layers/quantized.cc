#include "core/models/layers/quantized.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/models/layers/equation.h"
#include "core/models/layers/input_gradient.h"
#include "core/models/layers/lora.h"

namespace tensord::core {
namespace {

Expr CodesWeight(Layer& layer, std::string_view name, const Shape& shape) {
  return layer.Weight(name, shape, {.trainable = false, .cast = false, .dtype = DType::kInt8, .initializer = Zeros});
}

Expr ScaleWeight(Layer& layer, std::string_view name, const Shape& shape, bool cast = true) {
  return layer.Weight(name, shape, {.trainable = false, .cast = cast, .initializer = Ones});
}

// For each place along an axis, its block. Keras keeps these numbers as floats.
Expr BlocksWeight(Layer& layer, Dim length) {
  const Layer::WeightOptions options{.trainable = false, .cast = false, .dtype = DType::kFloat32, .initializer = Zeros};
  return Cast(layer.Weight("g_idx", {length}, options), DType::kInt32);
}

Shape PackedShape(Shape shape, int64_t axis) {
  shape[axis] = CeilDivide(shape[axis], 2);
  return shape;
}

// Each byte has two signed codes, the first in its low half. An odd `length` leaves the last half unused.
Expr Unpacked(const Expr& packed, int64_t axis, Dim length) {
  const auto half = [&](int shift) {
    const Expr bits = Op("bitwise_and", {Op("right_shift", {packed, shift}), 15});
    return Op("bitwise_xor", {bits, 8}) - 8;
  };
  const Dim padded = packed.dim(axis) * 2;
  std::vector<Expr> sizes = packed.Sizes();
  sizes[axis] = padded.value();
  Expr codes = Reshape(Op("stack", {List({half(0), half(4)}), axis + 1}), sizes);
  if (!Differ(length, padded)) return codes;
  Ints kept(sizes.size(), -1);
  kept[axis] = length.value();
  return Op("slice", {codes, Ints(sizes.size(), 0), kept});
}

// `scale` and `zero` have an entry for each block along `axis`.
Expr FromBlocks(const Expr& codes, const Expr& scale, const Expr& zero, const Expr& blocks, int64_t axis) {
  const DType dtype = scale.dtype();
  return (Cast(codes, dtype) - Cast(Op("take", {zero, blocks, axis}), dtype)) * Op("take", {scale, blocks, axis});
}

// Lets a scale whose axes are `from` broadcast against a tensor whose axes are `to`. Those that it loses have size 1.
Expr Aligned(Expr scale, std::string_view from, std::string_view to) {
  const Ints lost = AxesNotIn(from, to);
  const Ints gained = AxesNotIn(to, from);
  std::string kept;
  for (const int64_t axis : OtherAxes(lost, std::ssize(from))) kept += from[axis];
  Ints order;
  for (const int64_t axis : OtherAxes(gained, std::ssize(to))) {
    order.push_back(static_cast<int64_t>(kept.find(to[axis])));
  }

  const bool is_in_order = std::ranges::is_sorted(order);
  if (is_in_order && lost == gained) return scale;
  if (!lost.empty()) scale = Op("squeeze", {scale, lost});
  if (!is_in_order) scale = Op("transpose", {scale, order});
  return gained.empty() ? scale : ExpandDims(scale, gained);
}

// The kernel of one call, and the products with it.
class QuantizedKernel {
 public:
  QuantizedKernel(Layer& layer, const Quantization& quantization, const Projection& projection, int64_t input_rank)
      : layer_(layer),
        quantization_(quantization),
        projection_(projection),
        letters_(
            Equation(projection.is_matrix_product() ? "...a,ab->...b" : projection.equation).SpelledOut(input_rank)),
        summed_(AxesNotIn(letters_.kernel, letters_.output)) {
    if (projection.kernel.empty()) throw InvalidArgument("a quantised kernel must have an axis");
    if (quantization.is_int4 && !quantization.has_early_layout) {
      ReadMatrix();
    } else {
      ReadCodes();
    }
  }

  Expr Project(const Expr& x) const {
    const auto rounded_product = [&](const Expr& input) { return ProductOfRounded(input); };
    const auto input_gradient = [&](const Expr& input, const Expr& dy) { return InputGradient(input, dy); };
    Expr y = quantization_.inputs ? WithInputGradient(x, rounded_product, input_gradient) : Unscaled(Product(x), {});
    if (const std::optional<LoraFactors> lora = LoraFactorsOf(layer_, "kernel", projection_.kernel)) {
      y = Cast(y + lora->scale * LowRankProduct(x, *lora), layer_.dtype());
    }
    return bias_ ? y + bias_ : y;
  }

 private:
  // The axes of `scale_`.
  std::string scale_letters() const {
    return projection_.is_matrix_product() ? letters_.kernel.substr(1) : letters_.output;
  }

  void ReadBias() {
    if (projection_.bias) bias_ = layer_.Weight("bias", *projection_.bias);
  }

  // The codes have the kernel's shape, and the product with them is divided by a scale for each channel.
  void ReadCodes() {
    const Shape& shape = projection_.kernel;
    if (quantization_.is_int4) {
      const int64_t axis = summed_.empty() ? 0 : summed_.front();
      factor_ = Unpacked(CodesWeight(layer_, "kernel", PackedShape(shape, axis)), axis, shape[axis]);
    } else {
      factor_ = CodesWeight(layer_, "kernel", shape);
    }
    ReadBias();
    Shape scale;
    for (const char letter : scale_letters()) {
      const size_t axis = letters_.kernel.find(letter);
      scale.push_back(axis != std::string::npos ? shape[axis] : 1);
    }
    scale_ = ScaleWeight(layer_, "kernel_scale", scale);
  }

  // The codes are the kernel reshaped to a matrix, with no regard to which of its axes come first. They become floats
  // before the product.
  void ReadMatrix() {
    const Shape& shape = projection_.kernel;
    Dim rows = 1;
    Dim columns = 1;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      Dim& size = std::ranges::count(summed_, axis) > 0 ? rows : columns;
      size = size * shape[axis];
    }
    const Expr codes = Unpacked(CodesWeight(layer_, "kernel", PackedShape({rows, columns}, 1)), 1, columns);
    ReadBias();
    if (quantization_.block_size == 0) {
      factor_ = Cast(codes, layer_.dtype()) / ScaleWeight(layer_, "kernel_scale", {columns});
    } else {
      const Shape blocks{CeilDivide(rows, quantization_.block_size), columns};
      const Expr scale = ScaleWeight(layer_, "kernel_scale", blocks);
      const Expr zero = CodesWeight(layer_, "kernel_zero", blocks);
      factor_ = FromBlocks(codes, scale, zero, BlocksWeight(layer_, rows), 0);
    }
    if (projection_.is_matrix_product()) return;
    std::vector<Expr> sizes;
    for (const Dim size : shape) sizes.emplace_back(size.value_or(-1));
    factor_ = Reshape(factor_, sizes);
  }

  Expr Product(const Expr& x) const { return projection_.Multiply(x, factor_); }

  // `input_scale` may be None.
  Expr Unscaled(const Expr& product, const Expr& input_scale) const {
    const Expr y = Cast(product, layer_.dtype());
    if (!input_scale) return scale_ ? y / scale_ : y;
    return y / (scale_ ? input_scale * scale_ : input_scale);
  }

  // The input is first stretched to the range of its codes, in each slice that one sum reads.
  Expr ProductOfRounded(const Expr& x) const {
    const auto [least, most, epsilon] = quantization_.inputs.value();
    const Expr scale = most / (Op("max", {Abs(x), AxesNotIn(letters_.input, letters_.output), true}) + epsilon);
    const Expr codes = Cast(Clip(Op("round", {x * scale}), least, most), DType::kInt8);
    return Unscaled(Product(codes), Aligned(scale, letters_.input, letters_.output));
  }

  Expr InputGradient(const Expr& x, const Expr& dy) const {
    const auto& [elided_first, input, kernel, output] = letters_;
    const Expr weights = scale_ ? Cast(factor_, layer_.dtype()) / Aligned(scale_, scale_letters(), kernel) : factor_;
    if (AxesNotIn(input, kernel + output).empty()) {
      return Op("einsum", {fmt::format("{},{}->{}", output, kernel, input), dy, weights});
    }
    // An axis that only the input has takes its size from there.
    return Op("einsum", {fmt::format("{},{},{}->{}", output, kernel, input, input), dy, weights, Op("ones_like", {x})});
  }

  // Never makes the product of the two factors, which is as large as the kernel.
  Expr LowRankProduct(const Expr& x, const LoraFactors& lora) const {
    const auto& [elided_first, input, kernel, output] = letters_;
    const char rank = letters_.UnusedLetter();
    const std::string equation =
        fmt::format("{},{}{},{}{}->{}", input, kernel.substr(0, kernel.size() - 1), rank, rank, kernel.back(), output);
    return Op("einsum", {equation, x, lora.a, lora.b});
  }

  Layer& layer_;
  const Quantization& quantization_;
  const Projection& projection_;
  Equation letters_;
  Ints summed_;  // The kernel's axes that the output lacks.
  Expr factor_;  // In the kernel's shape: the codes if there is a `scale_`, and else floats.
  Expr scale_;
  Expr bias_;
};

}  // namespace

Expr QuantizedProjection(Layer& layer, const Quantization& quantization, const Projection& projection, const Expr& x) {
  return QuantizedKernel(layer, quantization, projection, x.rank()).Project(Cast(x, layer.dtype()));
}

Expr QuantizedRows(Layer& layer, const Quantization& quantization, const Shape& table, const Expr& tokens) {
  const auto rows_of = [&](const Expr& weight) { return Op("take", {weight, tokens, 0}); };
  const auto scales = [&](const Shape& shape) {
    return Cast(rows_of(ScaleWeight(layer, "embeddings_scale", shape, /*cast=*/false)), layer.dtype());
  };
  const int64_t last_axis = tokens.rank();
  Expr rows = rows_of(CodesWeight(layer, "embeddings", quantization.is_int4 ? PackedShape(table, 1) : table));
  if (quantization.is_int4) rows = Unpacked(rows, last_axis, table[1]);
  if (quantization.block_size == 0) {
    rows = Cast(rows, layer.dtype()) / ExpandDims(scales({table[0]}), -1);
  } else {
    const Shape blocks{table[0], CeilDivide(table[1], quantization.block_size)};
    const Expr scale = scales(blocks);
    const Expr zero = rows_of(CodesWeight(layer, "embeddings_zero", blocks));
    rows = FromBlocks(rows, scale, zero, BlocksWeight(layer, table[1]), last_axis);
  }
  const std::optional<LoraFactors> lora = LoraFactorsOf(layer, "embeddings", table);
  return lora ? rows + lora->scale * Op("matmul", {rows_of(lora->a), lora->b}) : rows;
}

}  // namespace tensord::core
