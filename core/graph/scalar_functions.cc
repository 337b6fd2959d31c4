#include "core/graph/scalar_functions.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "core/graph/arithmetic.h"
#include "core/graph/gamma_functions.h"

namespace tensord::core {
namespace {

using enum ScalarOp;
using enum TypeRule;

// The gradient of a function of one operand, from its derivative at x, where its value is y.
template <auto kDerivative>
Value Chain(Value y, Value dy, size_t /*input*/) {
  return dy * kDerivative(y.input(0), y);
}

Value PowerGradient(Value y, Value dy, size_t input) {
  const Value base = y.input(0);
  const Value exponent = y.input(1);
  // The guards keep 0 * inf out of x**0 and 0**x, which are flat.
  if (input == 0) return dy * exponent * Power(base, Where(Equal(exponent, 0) & Equal(base, 0), 1, exponent - 1));
  return dy * y * Log(Where(base > 0, base, 1));
}

// The operand that won takes the gradient, and a tie shares it.
Value ExtremumGradient(Value y, Value dy, size_t input) {
  return Where(Equal(y.input(input), y), Where(Equal(y.input(0), y.input(1)), dy * 0.5, dy), 0);
}

Value Arctan2Gradient(Value y, Value dy, size_t input) {
  const Value a = y.input(0);
  const Value b = y.input(1);
  return dy * (input == 0 ? b : -a) / (a * a + b * b);
}

Value HypotGradient(Value y, Value dy, size_t input) { return dy * (y.input(input) / Where(Equal(y, 0), 1, y)); }

Value BesselI1Slope(Value x, Value y) {
  const Value is_zero = Equal(x, 0);
  return Apply(kBesselI0, {x}) - Where(is_zero, 0.5, y / Where(is_zero, 1, x));
}

Value GammaIncGradient(Value y, Value dy, size_t input) {
  const Value a = Cast(y.input(0), DType::kFloat64);
  const Value x = Cast(y.input(1), DType::kFloat64);
  return dy * Cast(input == 0 ? GammaIncSlope(a, x) : GammaDensity(a, x), y.dtype());
}

// clang-format off
constexpr auto kFunctions = std::to_array<ScalarFunction>({
    {kNegate,      "negative",    kNoBool,    [](Value, Value dy, size_t) { return -dy; }},
    {kAbs,         "abs",         kKeep,      Chain<[](Value x, Value) { return Apply(kSign, {x}); }>},
    {kSign,        "sign",        kKeep},
    {kRelu,        "relu",        kKeep,      [](Value y, Value dy, size_t) { return Where(y > 0, dy, 0); }},
    {kFloor,       "floor",       kToFloat},
    {kCeil,        "ceil",        kToFloat},
    {kRound,       "round",       kToFloat},
    {kTrunc,       "trunc",       kToFloat},
    {kRoundToBFloat16, "round(bfloat16)", kToFloat},
    {kSqrt,        "sqrt",        kToFloat,   Chain<[](Value, Value y) { return 0.5 / y; }>},
    {kExp,         "exp",         kToFloat,   Chain<[](Value, Value y) { return y; }>},
    {kExp2,        "exp2",        kToFloat,   Chain<[](Value, Value y) { return y * std::numbers::ln2; }>},
    {kExpm1,       "expm1",       kToFloat,   Chain<[](Value x, Value) { return Exp(x); }>},
    {kLog,         "log",         kToFloat,   [](Value y, Value dy, size_t) { return dy / y.input(0); }},
    {kLog2,        "log2",        kToFloat,   Chain<[](Value x, Value) { return std::numbers::log2e / x; }>},
    {kLog10,       "log10",       kToFloat,   Chain<[](Value x, Value) { return std::numbers::log10e / x; }>},
    {kLog1p,       "log1p",       kToFloat,   Chain<[](Value x, Value) { return 1 / (1 + x); }>},
    {kSigmoid,     "sigmoid",     kToFloat,   Chain<[](Value, Value y) { return y * (1 - y); }>},
    {kSin,         "sin",         kToFloat,   Chain<[](Value x, Value) { return Apply(kCos, {x}); }>},
    {kCos,         "cos",         kToFloat,   Chain<[](Value x, Value) { return -Apply(kSin, {x}); }>},
    {kTan,         "tan",         kToFloat,   Chain<[](Value, Value y) { return 1 + y * y; }>},
    {kArcsin,      "arcsin",      kToFloat,   Chain<[](Value x, Value) { return 1 / Sqrt(1 - x * x); }>},
    {kArccos,      "arccos",      kToFloat,   Chain<[](Value x, Value) { return -1 / Sqrt(1 - x * x); }>},
    {kArctan,      "arctan",      kToFloat,   Chain<[](Value x, Value) { return 1 / (1 + x * x); }>},
    {kSinh,        "sinh",        kToFloat,   Chain<[](Value x, Value) { return Apply(kCosh, {x}); }>},
    {kCosh,        "cosh",        kToFloat,   Chain<[](Value x, Value) { return Apply(kSinh, {x}); }>},
    {kTanh,        "tanh",        kToFloat,   Chain<[](Value, Value y) { return 1 - y * y; }>},
    {kArcsinh,     "arcsinh",     kToFloat,   Chain<[](Value x, Value) { return 1 / Sqrt(x * x + 1); }>},
    {kArccosh,     "arccosh",     kToFloat,   Chain<[](Value x, Value) { return 1 / Sqrt(x * x - 1); }>},
    {kArctanh,     "arctanh",     kToFloat,   Chain<[](Value x, Value) { return 1 / (1 - x * x); }>},
    {kErf,         "erf",         kToFloat,   Chain<[](Value x, Value) { return Exp(-x * x) * (2 * std::numbers::inv_sqrtpi); }>},
    {kErfInv,      "erfinv",      kToFloat,   Chain<[](Value, Value y) { return Exp(y * y) / (2 * std::numbers::inv_sqrtpi); }>},
    {kErfc,        "erfc",        kToFloat,   Chain<[](Value x, Value) { return Exp(-x * x) * (-2 * std::numbers::inv_sqrtpi); }>},
    {kCbrt,        "cbrt",        kToFloat,   Chain<[](Value, Value y) { return 1 / (3 * y * y); }>},
    {kLgamma,      "lgamma",      kToFloat,   Chain<[](Value x, Value) { return Digamma(x); }>},
    {kBesselI0,    "i0",          kToFloat,   Chain<[](Value x, Value) { return Apply(kBesselI1, {x}); }>},
    {kBesselI1,    "i1",          kToFloat,   Chain<BesselI1Slope>},
    {kAdd,         "add",         kKeep,      [](Value, Value dy, size_t) { return dy; }},
    {kSubtract,    "subtract",    kNoBool,    [](Value, Value dy, size_t i) { return i == 0 ? dy : -dy; }},
    {kMultiply,    "multiply",    kKeep,      [](Value y, Value dy, size_t i) { return dy * y.input(1 - i); }},
    {kFloorDivide, "floor_divide", kBoolToInt},
    {kMod,         "mod",         kBoolToInt, [](Value y, Value dy, size_t i) { return i == 0 ? dy : -dy * FloorDivide(y.input(0), y.input(1)); }},
    {kFmod,        "fmod",        kBoolToInt, [](Value y, Value dy, size_t i) { return i == 0 ? dy : -dy * Apply(kTrunc, {y.input(0) / y.input(1)}); }},
    {kPower,       "power",       kBoolToInt, PowerGradient},
    {kMaximum,     "maximum",     kKeep,      ExtremumGradient},
    {kMinimum,     "minimum",     kKeep,      ExtremumGradient},
    {kLess,        "less",        kComparison},
    {kLessEqual,   "less_equal",  kComparison},
    {kEqual,       "equal",       kComparison},
    {kNotEqual,    "not_equal",   kComparison},
    {kDivide,      "divide",      kToFloat,   [](Value y, Value dy, size_t i) { return (i == 0 ? dy : -dy * y) / y.input(1); }},
    {kArctan2,     "arctan2",     kToFloat,   Arctan2Gradient},
    {kHypot,       "hypot",       kToFloat,   HypotGradient},
    {kLdexp,       "ldexp",       kToFloat,   [](Value y, Value dy, size_t i) { return i == 0 ? Apply(kLdexp, {dy, y.input(1)}) : Value(); }},
    {kPolygamma,   "polygamma",   kToFloat,   [](Value y, Value dy, size_t i) { return i == 1 ? dy * Apply(kPolygamma, {y.input(0) + 1, y.input(1)}) : Value(); }},
    {kGammaInc,    "gammainc",    kToFloat,   GammaIncGradient},
    {kBitwiseAnd,  "bitwise_and", kNoFloat},
    {kBitwiseOr,   "bitwise_or",  kNoFloat},
    {kBitwiseXor,  "bitwise_xor", kNoFloat},
    {kLeftShift,   "left_shift",  kNoFloat},
    {kRightShift,  "right_shift", kNoFloat},
    {kGcd,         "gcd",         kNoFloat},
    {kWrapIndex,   "wrap_index",  kNoFloat},
    {kLogicalAnd,  "logical_and", kLogical},
    {kLogicalOr,   "logical_or",  kLogical},
    {kLogicalXor,  "logical_xor", kLogical},
    {kSelect,      "where",       kKeep,      [](Value y, Value dy, size_t i) { return i == 1 ? Where(y.input(0), dy, 0) : Where(y.input(0), 0, dy); }},
});
// clang-format on

static_assert(kFunctions.size() == static_cast<size_t>(kSelect) + 1 &&
                  std::ranges::is_sorted(kFunctions, {}, &ScalarFunction::op),
              "one row for each ScalarOp, in its order");

}  // namespace

const ScalarFunction& FunctionOf(ScalarOp op) { return kFunctions[static_cast<size_t>(op)]; }

}  // namespace tensord::core
