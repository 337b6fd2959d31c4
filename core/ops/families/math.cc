
#include <limits>
#include <numbers>

#include "core/ops/families/common.h"
#include "core/ops/families/logic.h"
#include "core/ops/families/reals.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

Value Rsqrt(Value x) {
  const Value real = ToFloat(x);
  return Cast(1 / Sqrt(Widen(real)), real.dtype());
}

// The operands are told apart with `where`, not `maximum`, so that gradients of every order are right at a tie.
template <bool kBase2>
Value LogAddExp(const Operand& x1, const Operand& x2) {
  const Value first_is_larger = x1 > x2;
  const Value larger = ToFloat(Where(first_is_larger, x1, x2));
  const Value high = Widen(larger);
  const Value low = Widen(ToFloat(Where(first_is_larger, x2, x1)));
  const Value gap = Where(IsInf(high) & Equal(high, low), 0, low - high);
  const Value excess = Apply(kLog1p, {Apply(kBase2 ? kExp2 : kExp, {gap})});
  return Cast(high + (kBase2 ? excess * std::numbers::log2e : excess), larger.dtype());
}

Value NanToNum(Value x, double nan, std::optional<double> posinf, std::optional<double> neginf) {
  if (!IsFloat(x.dtype())) return x;
  const double largest = TraitsOf(x.dtype()).largest;
  const Value bounded = Where(x > largest, posinf.value_or(largest), Where(x < -largest, neginf.value_or(-largest), x));
  return Where(IsNan(x), nan, bounded);
}

// Near 0 it is a series, since there the gradient of the quotient cancels.
Value Sinc(Value x) {
  const Value angle = x * std::numbers::pi;
  const Value is_small = Abs(angle) < 0.04;
  const Value square = Power(Where(is_small, angle, 0), 2);
  const Value large = Where(is_small, 1, angle);
  return Where(is_small, 1 - square / 6 * (1 - square / 20 * (1 - square / 42)), Apply(kSin, {large}) / large);
}

Value ToRadians(Value x) { return x * (std::numbers::pi / 180); }
Value ToDegrees(Value x) { return x * (180 / std::numbers::pi); }

}  // namespace

void DefineMathOps(OpTable& table) {
  table.Family("Mathematical functions");
  table.Define("sqrt(x)", "The square root.", Unary<kSqrt>);
  table.Define("rsqrt(x)", "1 / sqrt(x).", Rsqrt);
  table.Define("exp(x)", "e to the power x.", Unary<kExp>);
  table.Define("exp2(x)", "2 to the power x.", Unary<kExp2>);
  table.Define("expm1(x)", "exp(x) - 1, accurate near 0.", Unary<kExpm1>);
  table.Define("log(x)", "The natural logarithm.", Unary<kLog>);
  table.Define("log2(x)", "The logarithm to base 2.", Unary<kLog2>);
  table.Define("log10(x)", "The logarithm to base 10.", Unary<kLog10>);
  table.Define("log1p(x)", "log(1 + x), accurate near 0.", Unary<kLog1p>);
  table.Define("logaddexp(x1, x2)", "log(exp(x1) + exp(x2)), without overflow.", LogAddExp<false>);
  table.Define("logaddexp2(x1, x2)", "log2(2 ** x1 + 2 ** x2), without overflow.", OfReals<LogAddExp<true>>);
  table.Define("sin(x)", "The sine of radians.", Unary<kSin>);
  table.Define("cos(x)", "The cosine of radians.", Unary<kCos>);
  table.Define("tan(x)", "The tangent of radians.", Unary<kTan>);
  table.Define("arcsin(x)", "The inverse sine.", Unary<kArcsin>);
  table.Define("arccos(x)", "The inverse cosine.", Unary<kArccos>);
  table.Define("arctan(x)", "The inverse tangent.", Unary<kArctan>);
  table.Define("arctan2(x1, x2)", "The angle of the point (x2, x1), from -pi to pi.", Binary<kArctan2>);
  table.Define("sinh(x)", "The hyperbolic sine.", Unary<kSinh>);
  table.Define("cosh(x)", "The hyperbolic cosine.", Unary<kCosh>);
  table.Define("tanh(x)", "The hyperbolic tangent.", Unary<kTanh>);
  table.Define("arcsinh(x)", "The inverse hyperbolic sine.", Unary<kArcsinh>);
  table.Define("arccosh(x)", "The inverse hyperbolic cosine.", Unary<kArccosh>);
  table.Define("arctanh(x)", "The inverse hyperbolic tangent.", Unary<kArctanh>);
  table.Define("erf(x)", "The error function.", Unary<kErf>);
  table.Define("erfinv(x)", "The inverse error function.", Unary<kErfInv>);
  table.Define("nan_to_num(x, nan=0.0, posinf=None, neginf=None)",
               "Replaces NaN and the infinities, the latter by default with the dtype's finite limits.", NanToNum);
  table.Define("cbrt(x)", "The cube root.", OfReal<Unary<kCbrt>>);
  table.Define("hypot(x1, x2)", "sqrt(x1 ** 2 + x2 ** 2), without overflow.", OfReals<Binary<kHypot>>);
  table.Define("deg2rad(x)", "Degrees as radians.", OfReal<ToRadians>);
  table.Define("rad2deg(x)", "Radians as degrees.", OfReal<ToDegrees>);
  table.Define("sinc(x)", "sin(pi * x) / (pi * x), and 1 at 0.", OfReal<Sinc>);
  table.Define("erfc(x)", "1 - erf(x), accurate for large x.", OfReal<Unary<kErfc>>);
  table.Define("lgamma(x)", "The logarithm of the magnitude of the gamma function.", OfReal<Unary<kLgamma>>);
  table.Define("gammainc(x1, x2)", "The regularized lower incomplete gamma function of shape x1, up to x2.",
               OfReals<Binary<kGammaInc>>);
  table.Define("i0(x)", "The modified Bessel function of the first kind and of order 0.", OfReal<Unary<kBesselI0>>);
}

}  // namespace tensord::core
