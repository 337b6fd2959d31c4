#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ops/argument.h"
#include "core/ops/op_context.h"
#include "core/ops/source.h"

// Lets layers, losses and optimizers be written as formulas over ops: `Op("relu", Op("matmul", x, kernel) + bias)`.
namespace tensord::core {

// An argument of an op: a tensor, a number, a list, or None, which is false. One with a tensor in it knows the context,
// which must outlive it.
class Expr {
 public:
  Expr() = default;
  Expr(const OpContext& context, Argument value) : context_(&context), value_(std::move(value)) {}
  // NOLINTBEGIN(google-explicit-constructor): formulas mix these with tensors.
  Expr(Argument plain) : value_(std::move(plain)) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr(Number number) : value_(Scalar(number)) {}
  Expr(std::string_view text) : value_(std::string(text)) {}
  Expr(const std::string& text) : value_(text) {}
  Expr(const char* text) : value_(std::string(text)) {}
  Expr(DType dtype) : value_(ToString(dtype)) {}
  Expr(const Ints& integers) : Expr(std::vector<Expr>(integers.begin(), integers.end())) {}
  Expr(const std::vector<Expr>& items);
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return !value_.is<Argument::None>(); }
  const Argument& value() const { return value_; }
  const OpContext* context() const { return context_; }
  bool is_tensor() const { return value_.is<Symbol>(); }
  bool is_list() const { return value_.is<Argument::List>(); }

  // Those of a list; or else just this, or none for None.
  std::vector<Expr> Items() const;
  // The same, but with the lists among them opened too.
  std::vector<Expr> Leaves() const;

  // These throw Error(kInvalidArgument) unless it is a tensor with such an axis.
  const Symbol& symbol() const;
  DType dtype() const { return symbol().type().dtype; }
  const Shape& shape() const { return symbol().type().shape; }
  int64_t rank() const { return std::ssize(shape()); }
  Dim dim(int64_t axis) const { return shape()[NormalizeAxis(axis, rank())]; }
  // A number if it is known, and otherwise a tensor.
  Expr Size(int64_t axis) const;
  std::vector<Expr> Sizes() const;

 private:
  const OpContext* context_ = nullptr;
  Argument value_;
};

struct Keyword {
  std::string_view name;
  Expr value;
};

Expr List(std::initializer_list<Expr> items);

// Calls an op. Without a context, one of the arguments must have a tensor in it.
Expr Op(const OpContext& context, std::string_view name, const std::vector<Expr>& arguments,
        std::initializer_list<Keyword> keywords = {});
Expr Op(std::string_view name, const std::vector<Expr>& arguments, std::initializer_list<Keyword> keywords = {});

// clang-format off
inline Expr operator+(const Expr& a, const Expr& b) { return Op("add", {a, b}); }
inline Expr operator-(const Expr& a, const Expr& b) { return Op("subtract", {a, b}); }
inline Expr operator*(const Expr& a, const Expr& b) { return Op("multiply", {a, b}); }
inline Expr operator/(const Expr& a, const Expr& b) { return Op("divide", {a, b}); }
inline Expr operator-(const Expr& x) { return Op("negative", {x}); }
// clang-format on

// These two call no op if there is nothing to change. Cast passes None through.
Expr Cast(const Expr& x, DType dtype);
Expr AtLeastFloat32(const Expr& x);

// Each size is a number or a tensor, as from Size.
Expr Reshape(const Expr& x, std::vector<Expr> sizes);
// The product of sizes.
Expr Product(const std::vector<Expr>& sizes);
inline Expr ExpandDims(const Expr& x, const Expr& axis) { return Op("expand_dims", {x, axis}); }
inline Expr Where(const Expr& condition, const Expr& a, const Expr& b) { return Op("where", {condition, a, b}); }
// Over all axes for None.
inline Expr Sum(const Expr& x, const Expr& axis = {}, bool keepdims = false) { return Op("sum", {x, axis, keepdims}); }
inline Expr Mean(const Expr& x, const Expr& axis = {}, bool keepdims = false) {
  return Op("mean", {x, axis, keepdims});
}
inline Expr Maximum(const Expr& a, const Expr& b) { return Op("maximum", {a, b}); }
inline Expr Clip(const Expr& x, const Expr& least, const Expr& most) { return Op("clip", {x, least, most}); }
inline Expr Abs(const Expr& x) { return Op("absolute", {x}); }
inline Expr Square(const Expr& x) { return Op("square", {x}); }
inline Expr Sqrt(const Expr& x) { return Op("sqrt", {x}); }
inline Expr Log(const Expr& x) { return Op("log", {x}); }

// The conjunction of two masks, of which either may be None.
Expr BothMasks(const Expr& a, const Expr& b);
// The session's fuzz factor, as of when `x` was made.
inline double Epsilon(const Expr& x) { return x.context()->settings.epsilon; }

}  // namespace tensord::core
