#include "core/models/network/known_sizes.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ops/families/subscripts.h"
#include "core/ops/registry.h"

namespace tensord::core {
namespace {

std::optional<Dim> PlainInteger(const Argument& value) {
  const auto* number = value.get<Scalar>();
  return number != nullptr && number->is_integer() ? std::optional<Dim>(number->ToInt64()) : std::nullopt;
}

// Each of these three gives None if it cannot tell.
Argument ItemsOfSizes(const Argument& sizes, const Argument& key) {
  const std::vector<Argument>& items = sizes.children();
  const Argument& only = key.is<Argument::List>() && key.children().size() == 1 ? key.children().front() : key;
  if (items.empty() || (&only != &key && !key.get<Argument::List>()->is_tuple)) return {};
  if (const std::optional<Dim> index = PlainInteger(only)) return items[(*index % items.size()).value()];
  if (!only.is<Argument::Slice>() || only.HasSymbol()) return {};
  const std::vector<Argument>& bounds = only.children();
  const Range range = ResolveSlice(items.size(), PlainInteger(bounds[0]), PlainInteger(bounds[1]),
                                   PlainInteger(bounds[2]).value_or(1).value());
  Argument::List part;
  for (int64_t i = 0; i < range.length; ++i) part.items.push_back(items[range.start.value() + i * range.step]);
  return part;
}

Argument JoinedSizes(const Argument& parts) {
  if (!parts.is<Argument::List>()) return {};
  Argument::List all;
  for (const Argument& part : parts.children()) {
    if (!part.is<Argument::List>()) return {};
    all.items.insert(all.items.end(), part.children().begin(), part.children().end());
  }
  return all;
}

Argument CombinedSizes(std::string_view op, std::optional<Dim> a, std::optional<Dim> b) {
  if (!a || !b) return {};
  if (op == "add") return Scalar((*a + *b).value());
  if (op == "subtract") return Scalar((*a - *b).value());
  if (op == "multiply") return Scalar((*a * *b).value());
  return op == "floor_divide" ? Argument(Scalar((*a / *b).value())) : Argument();
}

class SizeFolder {
 public:
  explicit SizeFolder(const OpContext& context) : context_(context) {}

  Argument Fold(const Argument& value) {
    if (const auto* symbol = value.get<Symbol>()) {
      Argument folded = FoldTensor(*symbol);
      if (folded.is<Argument::None>()) return value;
      return folded;
    }
    if (!value.HasSymbol()) return value;
    std::vector<Argument> items;
    for (const Argument& item : value.children()) items.push_back(Fold(item));
    if (const auto* list = value.get<Argument::List>()) return Argument::List{std::move(items), list->is_tuple};
    return Argument::Slice{std::move(items)};
  }

 private:
  Argument FoldTensor(const Symbol& symbol) {
    const Source& call = *symbol.source;
    const TensorType& type = symbol.type();
    const bool may_be_sizes = IsInteger(type.dtype) && type.shape.size() <= 1 && ElementCount(type.shape) <= kMaxRank;
    if (call.op == nullptr || !may_be_sizes || --calls_left_ < 0) return {};

    const std::string_view op = call.op->name;
    const Argument& first = call.arguments.front();
    if (op == "shape") return first.is<Symbol>() ? Expr(Expr(context_, first).Sizes()).value() : Argument();
    if (op == "concatenate") return JoinedSizes(Fold(first));
    if (op == "stack" || (op == "array" && !first.HasSymbol())) return Fold(first);
    if (op == "unstack" || op == "get_item") {
      // An item that is a list would be the row of a matrix.
      if (!first.is<Symbol>() || first.get<Symbol>()->type().shape.size() != 1) return {};
      return ItemsOfSizes(Fold(first), op == "unstack" ? Argument(Scalar(symbol.index)) : call.arguments[1]);
    }
    if (call.arguments.size() != 2) return {};
    return CombinedSizes(op, PlainInteger(Fold(first)), PlainInteger(Fold(call.arguments[1])));
  }

  const OpContext& context_;
  int calls_left_ = 200;  // Bounds both the time and the depth.
};

}  // namespace

Expr WithKnownSizes(const OpContext& context, const Argument& sizes) {
  return {context, SizeFolder(context).Fold(sizes)};
}

}  // namespace tensord::core
