#include "core/ops/families/common.h"
#include "core/ops/families/reals.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value BoolToInt(Value x) { return x.dtype() == DType::kBool ? Cast(x, DType::kInt32) : x; }

// The divisor is replaced as well, or the gradient would be NaN.
Value DivideNoNan(Graph& graph, const Operand& x1, const Operand& x2) {
  const Value divisor = Cast(graph, x2, CommonType({x1, x2, 0.0}));
  const Value is_zero = Equal(divisor, 0);
  return Where(is_zero, 0, x1 / Where(is_zero, 1, divisor));
}

Value Clip(Value x, const std::optional<Operand>& x_min, const std::optional<Operand>& x_max) {
  x = BoolToInt(x);
  if (x_min) x = Maximum(x, *x_min);
  return x_max ? Minimum(x, *x_max) : x;
}

Value LeastCommonMultiple(const Operand& x1, const Operand& x2) {
  const Value divisor = Apply(ScalarOp::kGcd, {x1, x2});
  return Abs(Cast(FloorDivide(x1, Where(Equal(divisor, 0), true, divisor)) * x2, divisor.dtype()));
}

template <bool kLarger>
Value ExtremeNumber(const Operand& x1, const Operand& x2) {
  return Where((kLarger ? x1 > x2 : x1 < x2) | NotEqual(x2, x2), x1, x2);
}

Value Heaviside(Value x, Value at_zero) { return Where(Equal(x, 0), at_zero, (Apply(ScalarOp::kSign, {x}) + 1) / 2); }

}  // namespace

void DefineArithmeticOps(OpTable& table) {
  using enum ScalarOp;
  table.Family("Arithmetic");
  table.Define("add(x1, x2)", "`x1 + x2`.", Binary<kAdd>);
  table.Define("subtract(x1, x2)", "`x1 - x2`.", Binary<kSubtract>);
  table.Define("multiply(x1, x2)", "`x1 * x2`.", Binary<kMultiply>);
  table.Define("true_divide(x1, x2)", "`x1 / x2`. Integers give floatx.", Binary<kDivide>);
  table.Alias("divide(x1, x2)", "true_divide");
  table.Define("divide_no_nan(x1, x2)", "`x1 / x2`, but 0 where x2 is 0.", DivideNoNan);
  table.Define("floor_divide(x1, x2)", "`x1 // x2`, rounded down. An integer divisor of 0 fails.",
               Binary<kFloorDivide>);
  table.Define("mod(x1, x2)", "`x1 % x2`, with the sign of x2. An integer divisor of 0 fails.", Binary<kMod>);
  table.Define("power(x1, x2)", "`x1 ** x2`. An integer to a negative power fails.", Power);
  table.Define("negative(x)", "`-x`.", Unary<kNegate>);
  table.Define("absolute(x)", "The magnitude.", Unary<kAbs>);
  table.Alias("abs(x)", "absolute");
  table.Define("sign(x)", "-1, 0 or 1, and NaN for NaN.", Unary<kSign>);
  table.Define("square(x)", "`x * x`.", [](Value x) { return BoolToInt(x) * x; });
  table.Define("reciprocal(x)", "`1 / x`.", [](Value x) { return 1 / x; });
  table.Define("maximum(x1, x2)", "The larger of the two, or NaN if either is.", Maximum);
  table.Define("minimum(x1, x2)", "The smaller of the two, or NaN if either is.", Minimum);
  table.Define("clip(x, x_min, x_max)", "Limits x to the bounds, of which either may be None.", Clip);
  table.Define("fmod(x1, x2)", "The remainder of x1 / x2, with the sign of x1. An integer divisor of 0 fails.",
               Binary<kFmod>);
  table.Define("gcd(x1, x2)", "The greatest common divisor of integers.", Binary<kGcd>);
  table.Define("lcm(x1, x2)", "The least common multiple of integers.", LeastCommonMultiple);
  table.Define("float_power(x1, x2)", "`x1 ** x2` in floats.", OfReals<Power>);
  table.Define("fabs(x)", "The magnitude, as a float.", OfReal<Abs>);
  table.Define("fmax(x1, x2)", "The larger of the two, or the other if one is NaN.", ExtremeNumber<true>);
  table.Define("fmin(x1, x2)", "The smaller of the two, or the other if one is NaN.", ExtremeNumber<false>);
  table.Define("heaviside(x1, x2)", "0 where x1 is negative, x2 where it is 0, and 1 where it is positive.",
               OfReals<Heaviside>);
}

}  // namespace tensord::core
