#pragma once

#include <initializer_list>
#include <span>
#include <type_traits>
#include <variant>

#include "core/graph/graph.h"
#include "core/kernels/scalar_op.h"

// Element-wise arithmetic with Keras's promotion and NumPy's broadcasting, so that ops and gradients read as formulas.
namespace tensord::core {

// A tensor, or a plain number that takes on the dtype of the tensors beside it.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor): `2 * x + y` should need no ceremony.
  Operand(Value value) : value_(value), graph_(&value.graph()) {}
  Operand(Scalar number) : value_(number) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number number) : value_(Scalar(number)) {}
  // NOLINTEND(google-explicit-constructor)

  // A number that may meet no tensor needs to be told its graph.
  Operand(Graph& graph, Scalar number) : value_(number), graph_(&graph) {}

  const Value* tensor() const { return std::get_if<Value>(&value_); }
  const Scalar* number() const { return std::get_if<Scalar>(&value_); }
  Graph* graph() const { return graph_; }

 private:
  std::variant<Value, Scalar> value_;
  Graph* graph_ = nullptr;
};

// The dtype that these promote to. At least one knows its graph.
DType CommonType(std::span<const Operand> operands);
inline DType CommonType(std::initializer_list<Operand> operands) { return CommonType(std::span(operands)); }

Value Cast(Value x, DType dtype);
// A number becomes a constant of exactly `dtype`.
Value Cast(Graph& graph, const Operand& x, DType dtype);
// Whether it has yet to be computed by a cast.
bool IsCast(Value x);
// Integers and bool become floatx.
Value ToFloat(Value x);
// To its compute type. An op of several steps does this first and casts back last, so as to round only once.
Value Widen(Value x);

// Any scalar function. The names below are short for the common ones.
Value Apply(ScalarOp op, std::initializer_list<Operand> operands);

inline Value operator-(const Operand& x) { return Apply(ScalarOp::kNegate, {x}); }
inline Value operator+(const Operand& a, const Operand& b) { return Apply(ScalarOp::kAdd, {a, b}); }
inline Value operator-(const Operand& a, const Operand& b) { return Apply(ScalarOp::kSubtract, {a, b}); }
inline Value operator*(const Operand& a, const Operand& b) { return Apply(ScalarOp::kMultiply, {a, b}); }
inline Value operator/(const Operand& a, const Operand& b) { return Apply(ScalarOp::kDivide, {a, b}); }
inline Value operator%(const Operand& a, const Operand& b) { return Apply(ScalarOp::kMod, {a, b}); }
inline Value operator<(const Operand& a, const Operand& b) { return Apply(ScalarOp::kLess, {a, b}); }
inline Value operator<=(const Operand& a, const Operand& b) { return Apply(ScalarOp::kLessEqual, {a, b}); }
inline Value operator>(const Operand& a, const Operand& b) { return b < a; }
inline Value operator>=(const Operand& a, const Operand& b) { return b <= a; }
// Logical, as on a KerasTensor.
inline Value operator&(const Operand& a, const Operand& b) { return Apply(ScalarOp::kLogicalAnd, {a, b}); }
inline Value operator|(const Operand& a, const Operand& b) { return Apply(ScalarOp::kLogicalOr, {a, b}); }
inline Value operator^(const Operand& a, const Operand& b) { return Apply(ScalarOp::kLogicalXor, {a, b}); }
inline Value operator~(const Operand& x) { return x ^ true; }

inline Value Equal(const Operand& a, const Operand& b) { return Apply(ScalarOp::kEqual, {a, b}); }
inline Value NotEqual(const Operand& a, const Operand& b) { return Apply(ScalarOp::kNotEqual, {a, b}); }
inline Value FloorDivide(const Operand& a, const Operand& b) { return Apply(ScalarOp::kFloorDivide, {a, b}); }
inline Value Maximum(const Operand& a, const Operand& b) { return Apply(ScalarOp::kMaximum, {a, b}); }
inline Value Minimum(const Operand& a, const Operand& b) { return Apply(ScalarOp::kMinimum, {a, b}); }
Value Power(const Operand& base, const Operand& exponent);
inline Value Where(const Operand& condition, const Operand& a, const Operand& b) {
  return Apply(ScalarOp::kSelect, {condition, a, b});
}

inline Value Abs(Value x) { return Apply(ScalarOp::kAbs, {x}); }
inline Value Sqrt(Value x) { return Apply(ScalarOp::kSqrt, {x}); }
inline Value Exp(Value x) { return Apply(ScalarOp::kExp, {x}); }
inline Value Log(Value x) { return Apply(ScalarOp::kLog, {x}); }
inline Value IsNan(Value x) { return NotEqual(x, x); }

}  // namespace tensord::core
