#include "core/ops/expr.h"

#include <algorithm>
#include <iterator>

#include "core/base/error.h"
#include "core/ops/call.h"

namespace tensord::core {
namespace {

const OpContext* ContextAmong(const std::vector<Expr>& items) {
  const auto found = std::ranges::find_if(items, &Expr::context);
  return found != items.end() ? found->context() : nullptr;
}

std::vector<Argument> ValuesOf(const std::vector<Expr>& items) {
  std::vector<Argument> values;
  values.reserve(items.size());
  for (const Expr& item : items) values.push_back(item.value());
  return values;
}

}  // namespace

Expr::Expr(const std::vector<Expr>& items) : context_(ContextAmong(items)), value_(Argument::List{ValuesOf(items)}) {}

std::vector<Expr> Expr::Items() const {
  if (!is_list()) return *this ? std::vector{*this} : std::vector<Expr>();
  std::vector<Expr> items(value_.children().begin(), value_.children().end());
  for (Expr& item : items) item.context_ = context_;
  return items;
}

std::vector<Expr> Expr::Leaves() const {
  if (!is_list()) return Items();
  std::vector<Expr> leaves;
  for (const Expr& item : Items()) std::ranges::move(item.Leaves(), std::back_inserter(leaves));
  return leaves;
}

const Symbol& Expr::symbol() const {
  if (!is_tensor()) throw InvalidArgument("expected a tensor, but got {}", value_.Describe());
  return *value_.get<Symbol>();
}

Expr Expr::Size(int64_t axis) const {
  if (const Dim size = dim(axis); size.known()) return size.value();
  return Op("get_item", {Op("shape", {*this}), axis});
}

std::vector<Expr> Expr::Sizes() const {
  std::vector<Expr> sizes;
  sizes.reserve(rank());
  for (int64_t axis = 0; axis < rank(); ++axis) sizes.push_back(Size(axis));
  return sizes;
}

Expr List(std::initializer_list<Expr> items) { return std::vector(items); }

Expr Op(const OpContext& context, std::string_view name, const std::vector<Expr>& arguments,
        std::initializer_list<Keyword> keywords) {
  CallArguments call{ValuesOf(arguments)};
  for (const auto& [keyword, value] : keywords) call.keywords.emplace_back(keyword, value.value());
  return {context, CallOp(FindOp(name), std::move(call), context.settings, context.resources)};
}

Expr Op(std::string_view name, const std::vector<Expr>& arguments, std::initializer_list<Keyword> keywords) {
  const OpContext* context = ContextAmong(arguments);
  if (context == nullptr) throw InvalidArgument("{} needs a tensor, but got only plain values", name);
  return Op(*context, name, arguments, keywords);
}

Expr Cast(const Expr& x, DType dtype) { return !x || x.dtype() == dtype ? x : Op("cast", {x, dtype}); }

Expr AtLeastFloat32(const Expr& x) { return x.dtype() == DType::kFloat64 ? x : Cast(x, DType::kFloat32); }

// One unknown size is left to the op, which then knows that it is still the same one.
Expr Reshape(const Expr& x, std::vector<Expr> sizes) {
  const auto is_fixed = [](const Expr& size) { return size.is_tensor() || size.value().get<Scalar>()->ToInt64() > 0; };
  if (std::ranges::count_if(sizes, &Expr::is_tensor) == 1 && std::ranges::all_of(sizes, is_fixed)) {
    *std::ranges::find_if(sizes, &Expr::is_tensor) = -1;
  }
  return Op("reshape", {x, sizes});
}

Expr Product(const std::vector<Expr>& sizes) {
  Dim known = 1;
  Expr unknown;
  for (const Expr& size : sizes) {
    if (size.is_tensor()) {
      unknown = unknown ? unknown * size : size;
    } else {
      known = known * size.value().get<Scalar>()->ToInt64();
    }
  }
  return unknown ? unknown * known.value() : known.value();
}

Expr BothMasks(const Expr& a, const Expr& b) {
  if (a && b) return Op("logical_and", {a, b});
  return Cast(a ? a : b, DType::kBool);
}

}  // namespace tensord::core
