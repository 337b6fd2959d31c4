#include "core/graph/narrow_products.h"

#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/arithmetic.h"
#include "core/graph/convolution.h"
#include "core/graph/integer_codes.h"
#include "core/graph/matmul.h"
#include "core/graph/primitive.h"
#include "core/graph/view_chain.h"
#include "core/kernels/convolution/patches.h"
#include "core/kernels/convolution/winograd.h"
#include "core/kernels/narrow/product.h"

namespace tensord::core {
namespace {

// With less, rounding the left factor takes what the product saves.
constexpr int64_t kLeastDepth = 32;
constexpr int64_t kFewestColumns = 32;
constexpr int64_t kFiltersToBeatWinograd = 96;
// Fewer are the colours of an image, or its first features, which are better left as they are.
constexpr int64_t kFewestChannels = 16;

// The first attribute of both primitives.
Narrowing NarrowingOf(const Ints& attributes) { return static_cast<Narrowing>(attributes.front()); }

std::string NarrowLabel(const Node& node) {
  constexpr std::array kNames{"bfloat16", "int8", "int8", "int8 weights", "int4 weights"};
  return fmt::format("{}({})", node.primitive.name, kNames[node.attributes.front()]);
}

// Its other attributes say whether the right factor is long-lived, and how it is packed. Any inputs after the factors
// are its groups.
constexpr Primitive kNarrowProduct{
    .name = "matmul",
    .label = NarrowLabel,
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const Factor left{call.inputs[0], call.layouts[0]};
          std::optional<NarrowFactor::Groups> groups;
          if (call.inputs.size() > 2) {
            groups.emplace(NarrowFactor::Groups{call.inputs[2], call.inputs[3], call.inputs[4]});
          }
          const NarrowFactor right{{call.inputs[1], call.layouts[1], call.attributes[1] != 0},
                                   left.layout.sizes.back(),
                                   call.result().sizes().back(),
                                   static_cast<CodePacking>(call.attributes[2]),
                                   groups ? &*groups : nullptr};
          MultiplyNarrow(call.context, NarrowingOf(call.attributes), left, right, call.result(), call.epilogue);
        },
    .reads_in_place = [](size_t input, const Layout& layout) { return input < 2 && FactorReadsInPlace(input, layout); },
    .takes_epilogue = true,
};

// Its other attributes are the slides.
constexpr Primitive kNarrowConvolution{
    .name = "convolution",
    .label = NarrowLabel,
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const Ints slides(call.attributes.begin() + 1, call.attributes.end());
          RunOnPatches(call.context, ShapeOfConvolution(slides, call.inputs[0].sizes(), call.inputs[1].sizes()),
                       call.inputs[0], call.inputs[1], call.result(), call.epilogue, NarrowingOf(call.attributes));
        },
    .takes_epilogue = true,
};

// What `x` is the wide form of, if that has this dtype.
Value WidenedFrom(DType dtype, Value x) {
  const Value narrow = BeforeCast(x);
  return narrow && narrow.dtype() == dtype ? narrow : Value();
}

// Whether it follows from long-lived inputs alone, element by element.
bool IsMadeOfWeights(Value x) {
  using enum Primitive::Kind;
  constexpr size_t kLongestFormula = 64;
  std::vector formula{x};
  for (size_t i = 0; i < formula.size(); ++i) {
    const Node& node = formula[i].node();
    if (KindOf(node) == kConstant || IsLongLivedInput(node)) continue;
    if (i >= kLongestFormula || (KindOf(node) != kView && KindOf(node) != kElementwise)) return false;
    formula.insert(formula.end(), node.inputs.begin(), node.inputs.end());
  }
  return true;
}

std::optional<Narrowing> NarrowingOfFloats(Value y) {
  if (y.dtype() != DType::kFloat32) return std::nullopt;
  if (y.node().precision == Precision::kInt8 && IsMadeOfWeights(y.input(1))) return Narrowing::kQuantized;
  const bool may_round = y.node().precision == Precision::kBFloat16 && IsMadeOfWeights(y.input(1));
  const bool is_rounded = WidenedFrom(DType::kBFloat16, y.input(0)) && WidenedFrom(DType::kBFloat16, y.input(1));
  return may_round || is_rounded ? std::optional(Narrowing::kBFloat16) : std::nullopt;
}

// The left factor goes in as float32. The right one is read as it is stored, so that no wide copy of it is made.
Value AddNarrowProduct(Value y, Narrowing narrowing, std::vector<Value> inputs,
                       CodePacking packing = CodePacking::kBytes) {
  const Ints attributes{static_cast<int64_t>(narrowing), IsMadeOfWeights(inputs[1]) ? 1 : 0,
                        static_cast<int64_t>(packing)};
  return y.graph().Add(kNarrowProduct, std::move(inputs), y.dtype(), y.shape(), attributes);
}

Value ProductWithCodes(Value y, const IntegerCodes& codes) {
  std::vector inputs{y.input(0), codes.bytes};
  if (codes.groups) inputs.insert(inputs.end(), {codes.groups, codes.scales, codes.zeros});
  const Narrowing narrowing = codes.packing == CodePacking::kBytes ? Narrowing::kByteCodes : Narrowing::kNibbleCodes;
  const Value product = AddNarrowProduct(y, narrowing, std::move(inputs), codes.packing);
  return codes.divisors ? product / codes.divisors : product;
}

Value Int8AsFloats(Value x) {
  const ViewChain views(x);
  return views.Apply(Cast(views.base(), DType::kFloat32));
}

Value NarrowIntegerProduct(Value y) {
  const Value left = WidenedFrom(DType::kInt8, y.input(0));
  const Value right = WidenedFrom(DType::kInt8, y.input(1));
  if (!left || !right) return {};
  if (y.rank() == 2) return AddNarrowProduct(y, Narrowing::kInt8, {Int8AsFloats(left), right});
  constexpr int64_t kExactDepth = (1 << 24) / (128 * 128);
  return left.size(-1) <= kExactDepth ? Cast(MatMul(Int8AsFloats(left), Int8AsFloats(right)), y.dtype()) : Value();
}

Value NarrowProductOf(Value y, const KernelSet& kernels) {
  if (y.dtype() == DType::kInt32) return NarrowIntegerProduct(y);
  Value right = y.input(1);
  if (y.rank() != 2 || right.size(0) < kLeastDepth || right.size(1) < kFewestColumns) return {};
  if (const std::optional<IntegerCodes> codes = y.dtype() == DType::kFloat32 ? IntegerCodes::Of(right) : std::nullopt;
      codes && IsMadeOfWeights(codes->bytes)) {
    return ProductWithCodes(y, *codes);
  }
  const std::optional<Narrowing> narrowing = NarrowingOfFloats(y);
  // Without an instruction for bfloat16, all that it saves is reading the weights.
  if (!narrowing || (!kernels.narrow(*narrowing).is_native && !IsMadeOfWeights(right))) return {};
  if (const Value rounded = WidenedFrom(DType::kBFloat16, right)) {
    const Value stored = WidenedFrom(DType::kFloat32, rounded);  // Packing rounds it too.
    right = stored ? stored : rounded;
  }
  return AddNarrowProduct(y, *narrowing, {y.input(0), right});
}

Value NarrowConvolutionOf(Value y, const KernelSet& kernels) {
  const ConvolutionShape shape =
      ShapeOfConvolution(y.attributes(), ToInts(y.input(0).shape()), ToInts(y.input(1).shape()));
  if (shape.groups > 1 || shape.channels < kFewestChannels || shape.filters < kFewestColumns) return {};
  const std::optional<Narrowing> narrowing = NarrowingOfFloats(y);
  if (!narrowing) return {};
  const bool is_int8 = narrowing == Narrowing::kQuantized;
  const bool is_faster = SuitsWinograd(shape, y.dtype()) ? is_int8 && shape.filters >= kFiltersToBeatWinograd
                                                         : is_int8 || kernels.narrow(*narrowing).is_native;
  if (!is_faster) return {};
  Ints attributes = y.attributes();
  attributes.insert(attributes.begin(), static_cast<int64_t>(*narrowing));
  return y.graph().Add(kNarrowConvolution, y.node().inputs, y.dtype(), y.shape(), std::move(attributes));
}

}  // namespace

bool MayBeNarrowed(const Node& node) {
  return node.precision != Precision::kFloat32 || node.dtype == DType::kBFloat16 || node.dtype == DType::kInt8;
}

Value OnNarrowNumbers(Value y, const KernelSet& kernels) {
  if (KindOf(y.node()) == Primitive::Kind::kProduct) return NarrowProductOf(y, kernels);
  return IsConvolution(y) ? NarrowConvolutionOf(y, kernels) : Value();
}

}  // namespace tensord::core
