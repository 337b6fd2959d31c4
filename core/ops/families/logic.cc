#include "core/ops/families/logic.h"

#include <limits>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();

Value IsClose(Graph& graph, const Operand& x1, const Operand& x2, double rtol, double atol, bool equal_nan) {
  const DType common = CommonType({x1, x2});
  const DType real = IsFloat(common) ? common : DType::kFloat64;
  const Value a = Widen(Cast(graph, x1, real));
  const Value b = Widen(Cast(graph, x2, real));
  const Value close = Equal(a, b) | (IsFinite(a) & IsFinite(b) & (Abs(a - b) <= atol + rtol * Abs(b)));
  return equal_nan ? close | (IsNan(a) & IsNan(b)) : close;
}

std::vector<Value> Nonzero(Value x) {
  if (x.rank() == 0) throw InvalidArgument("a scalar has no indices; reshape it to a vector");
  std::vector<Value> coordinates = Coordinates(NonzeroPositions(x), x.shape());
  for (Value& along_axis : coordinates) along_axis = Cast(along_axis, DType::kInt32);
  return coordinates;
}

Results Choose(Value condition, const std::optional<Operand>& x1, const std::optional<Operand>& x2) {
  if (x1 && x2) return Where(condition, *x1, *x2);
  if (x1 || x2) throw InvalidArgument("give both x1 and x2, or neither");
  return Nonzero(condition);
}

// As in Keras, a condition of two or more axes lines up with the first axes, but a vector with the last.
Value Switch(Value condition, const Operand& then_expression, const Operand& else_expression) {
  const int64_t rank = then_expression.tensor() != nullptr ? then_expression.tensor()->rank() : 0;
  if (condition.rank() > rank) {
    throw InvalidArgument("condition has shape {}, but may have no more axes than the {} of then_expression",
                          condition.shape(), rank);
  }
  if (condition.rank() > 1) {
    condition = Reshape(condition, Splice(Shape(rank, 1), 0, condition.rank(), condition.shape()));
  }
  return Where(condition, then_expression, else_expression);
}

Value AllClose(Graph& graph, const Operand& x1, const Operand& x2, double rtol, double atol, bool equal_nan) {
  return All(IsClose(graph, x1, x2, rtol, atol, equal_nan), std::nullopt, false);
}

Value FirstThatHolds(const std::vector<Value>& condlist, const Arg& choicelist, const Operand& otherwise) {
  const std::vector<Arg> choices = choicelist.children();
  if (condlist.empty() || choices.size() != condlist.size()) {
    choicelist.Refuse("a list with a choice for each condition, of which there is at least one");
  }
  std::vector<Operand> operands{otherwise};
  for (const Arg& choice : choices) operands.push_back(choice.As<Operand>());
  const DType dtype = CommonType(operands);
  Value chosen = Cast(choicelist.graph(), otherwise, dtype);
  for (size_t i = condlist.size(); i > 0; --i) {
    chosen = Where(condlist[i - 1], Cast(choicelist.graph(), operands[i], dtype), chosen);
  }
  return chosen;
}

}  // namespace

Value IsInf(Value x) {
  if (!IsFloat(x.dtype())) return Full(x.graph(), x.shape(), false, DType::kBool);
  return Equal(Abs(x), kInfinite);
}

Value IsFinite(Value x) { return IsFloat(x.dtype()) ? Abs(x) < kInfinite : ~IsInf(x); }

void DefineLogicOps(OpTable& table) {
  using enum ScalarOp;
  table.Family("Comparison and logic");
  table.Define("equal(x1, x2)", "`x1 == x2`.", Equal);
  table.Define("not_equal(x1, x2)", "`x1 != x2`.", NotEqual);
  table.Define("less(x1, x2)", "`x1 < x2`.", Binary<kLess>);
  table.Define("less_equal(x1, x2)", "`x1 <= x2`.", Binary<kLessEqual>);
  table.Define("greater(x1, x2)", "`x1 > x2`.", [](const Operand& x1, const Operand& x2) { return x1 > x2; });
  table.Define("greater_equal(x1, x2)", "`x1 >= x2`.", [](const Operand& x1, const Operand& x2) { return x1 >= x2; });
  table.Define("logical_and(x1, x2)", "`x1 & x2`: whether both are nonzero.", Binary<kLogicalAnd>);
  table.Define("logical_or(x1, x2)", "`x1 | x2`: whether either is nonzero.", Binary<kLogicalOr>);
  table.Define("logical_xor(x1, x2)", "`x1 ^ x2`: whether just one is nonzero.", Binary<kLogicalXor>);
  table.Define("logical_not(x)", "`~x`: whether it is zero.", [](Value x) { return ~x; });
  table.Define("isnan(x)", "Whether it is NaN.", IsNan);
  table.Define("isinf(x)", "Whether it is infinite.", IsInf);
  table.Define("isfinite(x)", "Whether it is neither infinite nor NaN.", IsFinite);
  table.Define("isclose(x1, x2, rtol=1e-05, atol=1e-08, equal_nan=False)",
               "Whether abs(x1 - x2) <= atol + rtol * abs(x2).", IsClose);
  table.Define("nonzero(x)", "For each axis, the indices of the elements other than zero.", Nonzero);
  table.Define("where(condition, x1=None, x2=None)",
               "x1 where the condition holds and x2 elsewhere. Without them, `nonzero`.", Choose);
  table.Define("switch(condition, then_expression, else_expression)",
               "`where` as tf.keras.backend spells it. Both branches are computed, and they broadcast.", Switch);
  table.Define("isposinf(x)", "Whether it is +inf.",
               [](Value x) { return IsFloat(x.dtype()) ? Equal(x, kInfinite) : IsInf(x); });
  table.Define("isneginf(x)", "Whether it is -inf.",
               [](Value x) { return IsFloat(x.dtype()) ? Equal(x, -kInfinite) : IsInf(x); });
  table.Define("allclose(x1, x2, rtol=1e-05, atol=1e-08, equal_nan=False)", "Whether `isclose` holds everywhere.",
               AllClose);
  table.Define("select(condlist, choicelist, default=0)",
               "For each element, the choice of the first condition that holds, or else the default.", FirstThatHolds);
}

}  // namespace tensord::core
