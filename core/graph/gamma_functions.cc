#include "core/graph/gamma_functions.h"

#include <numbers>

#include "core/graph/arithmetic.h"
#include "core/graph/views.h"

namespace tensord::core {

// A negative x is reflected.
Value Digamma(Value x) {
  using std::numbers::pi;
  const Value negative = x < 0;
  const Value pole = pi / Apply(ScalarOp::kTan, {pi * Where(negative, x % 1, 0.5)});
  return Apply(ScalarOp::kPolygamma, {0, Where(negative, 1 - x, x)}) - Where(negative, pole, 0);
}

Value GammaDensity(Value a, Value x) {
  const Value log_x = Log(Where(Equal(a, 1) & Equal(x, 0), 1, x));
  return Exp((a - 1) * log_x - x - Apply(ScalarOp::kLgamma, {a}));
}

// It has no closed form. A five-point difference is good to ten digits, and can itself be differentiated.
Value GammaIncSlope(Value a, Value x) {
  const Value step = StopGradient(Minimum(a, Sqrt(a)) * 2e-3);
  const auto across = [&](Value reach) {
    return Apply(ScalarOp::kGammaInc, {a + reach, x}) - Apply(ScalarOp::kGammaInc, {a - reach, x});
  };
  return (8 * across(step) - across(2 * step)) / (12 * step);
}

}  // namespace tensord::core
