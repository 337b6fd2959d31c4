#include "core/ops/families/activations.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/cumulative.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/sorting.h"
#include "core/graph/surrogate.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

// Where a formula has branches, the comparison decides which side's gradient holds at the kink, as it does in Keras.
// The branch not taken gets a harmless argument, since its gradient of zero times an infinity would be NaN.
namespace tensord::core {
namespace {

using enum ScalarOp;

// The op for a formula of several steps: it takes integers as floatx, and rounds only once.
template <auto kFormula, class... Parameters>
Value InFloat(Value x, const Parameters&... parameters) {
  x = ToFloat(x);
  return Cast(kFormula(Widen(x), parameters...), x.dtype());
}

Value Sigmoid(Value x) { return Apply(kSigmoid, {x}); }
Value Relu6(Value x) {
  const Value positive = Apply(kRelu, {x});
  return WithGradientOf(Where(x >= 6, 6, positive), Minimum(positive, 6));
}
Value LeakyRelu(Value x, const Operand& slope) { return Where(x >= 0, x, slope * x); }
Value Silu(Value x) { return x * Sigmoid(x); }
Value Mish(Value x) { return x * Apply(kTanh, {Softplus(x)}); }
Value LogSigmoid(Value x) { return -Softplus(-x); }
Value Softsign(Value x) { return x / (Abs(x) + 1); }
Value Squareplus(Value x, const Operand& b) { return (x + Sqrt(x * x + b)) * 0.5; }

Value HardSigmoid(Value x) { return Relu6(x + 3) / 6; }
Value LegacyHardSigmoid(Value x) { return Minimum(Maximum(0.2 * x + 0.5, 0), 1); }
Value HardSilu(Value x) { return x * HardSigmoid(x); }
Value HardTanh(Value x) { return Where(x > 1, 1, Where(x < -1, -1, x)); }
Value SparsePlus(Value x) { return Where(x <= -1, 0, Where(x >= 1, x, Power(x + 1, 2) * 0.25)); }
Value SparseSigmoid(Value x) { return Minimum(Maximum(x + 1, 0), 2) * 0.5; }

Value TanhShrink(Value x) { return x - Apply(kTanh, {x}); }
Value HardShrink(Value x, const Operand& threshold) { return Where(Abs(ToFloat(x)) > threshold, ToFloat(x), 0); }
Value SoftShrink(Value x, const Operand& threshold) {
  return Where(x > threshold, x - threshold, Where(-x > threshold, x + threshold, 0));
}

Value Elu(Value x, const Operand& alpha) { return Where(x > 0, x, alpha * Apply(kExpm1, {Where(x > 0, 0, x)})); }
Value Celu(Value x, const Operand& alpha) {
  return Where(x > 0, x, alpha * Apply(kExpm1, {Where(x > 0, 0, x) / alpha}));
}
Value Selu(Value x) { return 1.0507009873554805 * Elu(x, 1.6732632423543772); }

Value Gelu(Value x, bool approximate) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  if (!approximate) return x * (0.5 + 0.5 * Apply(kErf, {x * (sqrt2 / 2)}));
  // (1 + tanh(z)) / 2 is sigmoid(2 z), which keeps its digits on the left. It is flat long before the cube overflows.
  constexpr double kSlope = 2 * sqrt2 * inv_sqrtpi;
  const Value bounded = Minimum(Maximum(x, -100), 100);
  return x * Sigmoid(bounded * (kSlope + kSlope * 0.044715 * (bounded * bounded)));
}

Value Glu(Value x, int64_t axis) {
  axis = NormalizeAxis(axis, x.rank());
  if (Differ(x.size(axis) % 2, 0)) {
    throw InvalidArgument("axis {} of shape {} cannot be halved; its size must be even", axis, x.shape());
  }
  const Dim half = x.size(axis) / 2;
  return SliceAxis(x, axis, {0, half}) * Sigmoid(SliceAxis(x, axis, {half, half}));
}

Value SoftmaxAlong(Value x, const Axes& axis) { return Softmax(ToFloat(x), AxesOf(x, axis)); }
Value LogSoftmaxAlong(Value x, const Axes& axis) { return LogSoftmax(x, AxesOf(x, axis)); }

// Lowers each row until its positive part sums to 1. If just the k largest stayed positive, that would take (their sum
// - 1) / k, and the right k is the one that takes the most.
Value SparsemaxRows(Value x) {
  if (x.count() == 0) return x;
  const int64_t last = x.rank() - 1;
  const Value shifted = x - StopGradient(Reduce(kMaximum, x, {last}));
  const Value descending = -Sort(-shifted);
  const Value drops = (CumulativeSum(descending) - 1) / (Iota(x.graph(), x.size(last), x.dtype()) + 1);
  return Apply(kRelu, {shifted - Reduce(kMaximum, drops, {last})});
}

Value Sparsemax(Value x, int64_t axis) { return AlongAxis(x, axis, SparsemaxRows); }

struct NamedActivation {
  std::string_view name;
  Activation function;
};

// Keras also lists `threshold`, which has no defaults and so cannot be called by name.
constexpr auto kActivations = std::to_array<NamedActivation>({
    {"approximate_gelu", [](Value x) { return InFloat<Gelu>(x, true); }},
    {"celu", [](Value x) { return InFloat<Celu>(x, 1.0); }},
    {"elu", [](Value x) { return InFloat<Elu>(x, 1.0); }},
    {"exponential", Exp},
    {"gelu", [](Value x) { return InFloat<Gelu>(x, false); }},
    {"glu", [](Value x) { return InFloat<Glu>(x, -1); }},
    {"hard_shrink", [](Value x) { return HardShrink(x, 0.5); }},
    {"hard_sigmoid", InFloat<HardSigmoid>},
    {"hard_silu", InFloat<HardSilu>},
    {"hard_swish", InFloat<HardSilu>},
    {"hard_tanh", HardTanh},
    {"leaky_relu", [](Value x) { return InFloat<LeakyRelu>(x, 0.2); }},
    {"legacy_hard_sigmoid", InFloat<LegacyHardSigmoid>},
    {"linear", [](Value x) { return x; }},
    {"log_sigmoid", InFloat<LogSigmoid>},
    {"log_softmax", [](Value x) { return InFloat<LogSoftmaxAlong>(x, Ints{-1}); }},
    {"mish", InFloat<Mish>},
    {"relu", Unary<kRelu>},
    {"relu6", Relu6},
    {"selu", InFloat<Selu>},
    {"sigmoid", Sigmoid},
    {"silu", InFloat<Silu>},
    {"soft_shrink", [](Value x) { return InFloat<SoftShrink>(x, 0.5); }},
    {"softmax", [](Value x) { return SoftmaxAlong(x, Ints{-1}); }},
    {"softplus", InFloat<Softplus>},
    {"softsign", InFloat<Softsign>},
    {"sparse_plus", InFloat<SparsePlus>},
    {"sparse_sigmoid", InFloat<SparseSigmoid>},
    {"sparsemax", [](Value x) { return InFloat<Sparsemax>(x, -1); }},
    {"squareplus", [](Value x) { return InFloat<Squareplus>(x, 4); }},
    {"swish", InFloat<Silu>},
    {"tanh", Unary<kTanh>},
    {"tanh_shrink", InFloat<TanhShrink>},
});

}  // namespace

bool IsActivation(std::string_view name) { return std::ranges::count(kActivations, name, &NamedActivation::name) > 0; }

Activation ActivationFor(const Arg& name) {
  const std::string_view wanted = name.is_none() ? "linear" : name.As<std::string_view>();
  for (const auto& [known, function] : kActivations) {
    if (known == wanted) return function;
  }
  NearestName nearest(wanted);
  for (const NamedActivation& activation : kActivations) nearest.Consider(activation.name);
  const std::string suggestion = nearest.Suggestion();
  throw InvalidArgument("there is no activation named {}{}", Quoted(wanted),
                        suggestion.empty() ? "; name one of keras.activations that needs no arguments" : suggestion);
}

Value Softplus(Value x) {
  const Value positive = x > 0;
  return Where(positive, x, 0) + Apply(kLog1p, {Exp(Where(positive, -x, x))});
}

Value LogSoftmax(Value x, const Ints& axes) {
  if (x.count() == 0) return x;
  const Value shifted = x - StopGradient(Reduce(kMaximum, x, axes));
  return shifted - Log(Reduce(kAdd, Exp(shifted), axes));
}

void DefineActivationOps(OpTable& table) {
  table.Family("Activations");
  table.Define("activation(x, name)",
               "The function of keras.activations with that name and its defaults, or Keras 2's 'legacy_hard_sigmoid'.",
               [](Value x, const Arg& name) { return ActivationFor(name)(x); });
  table.Define("relu(x)", "max(x, 0).", Unary<kRelu>);
  table.Define("relu6(x)", "min(max(x, 0), 6).", Relu6);
  table.Define("leaky_relu(x, negative_slope=0.2)", "x, or negative_slope * x below 0.", InFloat<LeakyRelu, Operand>);
  table.Define("threshold(x, threshold, default_value)", "x above the threshold, and default_value elsewhere.",
               [](Value x, const Operand& threshold, const Operand& other) { return Where(x > threshold, x, other); });
  table.Define("elu(x, alpha=1.0)", "x, or alpha * (exp(x) - 1) below 0.", InFloat<Elu, Operand>);
  table.Define("celu(x, alpha=1.0)", "x, or alpha * (exp(x / alpha) - 1) below 0.", InFloat<Celu, Operand>);
  table.Define("selu(x)", "1.0507 * elu(x, 1.6733), which keeps a mean of 0 and a variance of 1.", InFloat<Selu>);
  table.Define("gelu(x, approximate=True)", "x times the normal distribution function, or its tanh approximation.",
               InFloat<Gelu, bool>);
  table.Define("glu(x, axis=-1)", "The first half of the axis times the sigmoid of the second.", InFloat<Glu, int64_t>);

  table.Define("sigmoid(x)", "1 / (1 + exp(-x)).", Unary<kSigmoid>);
  table.Define("log_sigmoid(x)", "log(sigmoid(x)), without underflow.", InFloat<LogSigmoid>);
  table.Define("hard_sigmoid(x)", "relu6(x + 3) / 6.", InFloat<HardSigmoid>);
  table.Define("sparse_sigmoid(x)", "(x + 1) / 2, clipped to [0, 1].", InFloat<SparseSigmoid>);
  table.Define("silu(x)", "x * sigmoid(x).", InFloat<Silu>);
  table.Alias("swish(x)", "silu");
  table.Define("hard_silu(x)", "x * hard_sigmoid(x).", InFloat<HardSilu>);
  table.Alias("hard_swish(x)", "hard_silu");
  table.Define("hard_tanh(x)", "x, clipped to [-1, 1].", HardTanh);
  table.Define("softsign(x)", "x / (1 + abs(x)).", InFloat<Softsign>);

  table.Define("softplus(x)", "log(1 + exp(x)), without overflow.", InFloat<Softplus>);
  table.Define("squareplus(x, b=4)", "(x + sqrt(x * x + b)) / 2.", InFloat<Squareplus, Operand>);
  table.Define("sparse_plus(x)", "0 up to -1, x from 1 on, and (x + 1) ** 2 / 4 between.", InFloat<SparsePlus>);

  table.Define("hard_shrink(x, threshold=0.5)", "x where its magnitude is above the threshold, and 0 elsewhere.",
               HardShrink);
  table.Define("soft_shrink(x, threshold=0.5)", "x moved towards 0 by the threshold, but not past it.",
               InFloat<SoftShrink, Operand>);
  table.Define("tanh_shrink(x)", "x - tanh(x).", InFloat<TanhShrink>);

  table.Define("softmax(x, axis=-1)", "exp(x), scaled to sum to 1 along the axes.", SoftmaxAlong);
  table.Define("log_softmax(x, axis=-1)", "log(softmax(x)), without underflow.", InFloat<LogSoftmaxAlong, Axes>);
  table.Define("sparsemax(x, axis=-1)", "The nearest probabilities to x along the axis, of which many may be 0.",
               InFloat<Sparsemax, int64_t>);
}

}  // namespace tensord::core
