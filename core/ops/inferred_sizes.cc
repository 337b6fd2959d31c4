#include "core/ops/inferred_sizes.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "core/ops/families/subscripts.h"
#include "core/ops/registry.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

using Elements = std::optional<Shape>;  // Of a scalar or a vector, if at least their number is known.
using SizeFunction = Dim (*)(Dim, Dim);

SizeFunction FindSizeFunction(std::string_view op) {
  static const std::map<std::string_view, SizeFunction> functions{
      {"add", [](Dim a, Dim b) { return a + b; }},
      {"subtract", [](Dim a, Dim b) { return a - b; }},
      {"multiply", [](Dim a, Dim b) { return a * b; }},
      {"floor_divide", [](Dim a, Dim b) { return b == 0 ? Dim::Unknown() : a / b; }},
      {"mod", [](Dim a, Dim b) { return b == 0 ? Dim::Unknown() : a % b; }},
      {"maximum", [](Dim a, Dim b) { return Max(a, b); }},
      {"minimum", [](Dim a, Dim b) { return Min(a, b); }},
      {"power",
       [](Dim a, Dim b) {
         if (!(b >= 0 && b < 63)) return Dim::Unknown();
         return ElementCount(Shape(b.value(), a));
       }},
  };
  const auto found = functions.find(op);
  return found != functions.end() ? found->second : nullptr;
}

SizeFunction FindSizeReduction(std::string_view op) {
  static const std::map<std::string_view, std::string_view> steps{
      {"sum", "add"}, {"prod", "multiply"}, {"max", "maximum"}, {"min", "minimum"}};
  const auto found = steps.find(op);
  return found != steps.end() ? FindSizeFunction(found->second) : nullptr;
}

Elements Combine(SizeFunction function, const Elements& a, const Elements& b) {
  if (!a || !b || a->empty() || b->empty()) return std::nullopt;
  Shape results;
  for (size_t i = 0; i < std::max(a->size(), b->size()); ++i) {
    results.push_back(function((*a)[i % a->size()], (*b)[i % b->size()]));
  }
  return results;
}

// Follows the calls behind a tensor, but only so many, which also bounds its depth.
class SizeFolder {
 public:
  Elements Of(const Symbol& symbol) {
    const TensorType& type = symbol.type();
    const Dim count = ElementCount(type.shape);
    if (!IsInteger(type.dtype) || type.shape.size() > 1 || !(count <= kMaxRank)) return std::nullopt;
    Elements elements = symbol.source->op != nullptr && --calls_left_ > 0 ? OfCall(*symbol.source) : std::nullopt;
    const auto wraps = [&](Dim size) { return size.known() && !Scalar(size.value()).FitsIn(type.dtype); };
    if (elements && count == std::ssize(*elements) && std::ranges::none_of(*elements, wraps)) return elements;
    elements.emplace();
    std::generate_n(std::back_inserter(*elements), count.value(), Dim::Unknown);
    return elements;
  }

 private:
  // Lists are flattened, as `stack` and `concatenate` flatten them.
  Elements Of(const Argument& argument) {
    if (const auto* symbol = argument.get<Symbol>()) return Of(*symbol);
    if (const auto* number = argument.get<Scalar>()) {
      return number->is_integer() && number->FitsIn(DType::kInt64) ? Elements(Shape{number->ToInt64()}) : std::nullopt;
    }
    if (!argument.is<Argument::List>() || std::ssize(argument.children()) > kMaxRank) return std::nullopt;
    Shape all;
    for (const Argument& item : argument.children()) {
      const Elements part = Of(item);
      if (!part) return std::nullopt;
      all.insert(all.end(), part->begin(), part->end());
    }
    return all;
  }

  Elements OfCall(const Source& call) {
    const std::string_view op = call.op->canonical_name.empty() ? call.op->name : call.op->canonical_name;
    const std::vector<Argument>& arguments = call.arguments;
    if (call.op->meaning == Meaning::kSizes || op == "size") {
      const auto* x = arguments[0].get<Symbol>();
      if (x == nullptr) return std::nullopt;
      return op == "size" ? Shape{ElementCount(x->type().shape)} : x->type().shape;
    }
    if (call.op->meaning == Meaning::kSubscript) return Pick(Of(arguments[0]), arguments[1]);
    if (const SizeFunction function = FindSizeFunction(op)) {
      return Combine(function, Of(arguments[0]), Of(arguments[1]));
    }
    if (op == "negative") return Combine(FindSizeFunction("subtract"), Shape{0}, Of(arguments[0]));
    if (const SizeFunction function = FindSizeReduction(op)) {
      const Elements all = Of(arguments[0]);
      // The fourth is an initial value, or a dtype.
      if (!all || all->empty() || (arguments.size() > 3 && !arguments[3].is<Argument::None>())) return std::nullopt;
      return Shape{std::accumulate(all->begin() + 1, all->end(), all->front(), function)};
    }
    constexpr auto kKeepers =
        std::to_array<std::string_view>({"array", "cast", "stack", "concatenate", "reshape", "squeeze", "expand_dims"});
    return std::ranges::count(kKeepers, op) > 0 ? Of(arguments[0]) : std::nullopt;
  }

  Elements Pick(const Elements& from, const Argument& key) {
    if (!from) return std::nullopt;
    const int64_t size = std::ssize(*from);
    const auto* tuple = key.get<Argument::List>();
    if (tuple != nullptr && tuple->is_tuple) {
      return tuple->items.size() == 1 ? Pick(from, tuple->items[0]) : std::nullopt;
    }
    const Elements indices = key.is<Argument::Slice>() ? IndicesOf(key.children(), size) : Of(key);
    if (!indices) return std::nullopt;
    Shape picked;
    for (const Dim index : *indices) {
      picked.push_back(index >= -size && index < size ? (*from)[(index % size).value()] : Dim::Unknown());
    }
    return picked;
  }

  Elements IndicesOf(const std::vector<Argument>& slice, int64_t size) {
    std::vector<std::optional<Dim>> bounds;
    for (const Argument& bound : slice) {
      const Elements number = Of(bound);
      const bool is_known = number && number->size() == 1 && IsKnown(*number);
      if (!bound.is<Argument::None>() && !is_known) return std::nullopt;
      bounds.push_back(number ? std::optional(number->front()) : std::nullopt);
    }
    const Range range = ResolveSlice(size, bounds[0], bounds[1], bounds[2].value_or(1).value());
    Shape indices;
    for (int64_t i = 0; i < range.length; ++i) indices.push_back(range.start + i * range.step);
    return indices;
  }

  int calls_left_ = 256;
};

}  // namespace

Shape InferredSizes(const Symbol& symbol, int64_t count) {
  Shape sizes = SizeFolder().Of(symbol).value_or(Shape());
  while (std::ssize(sizes) < count) sizes.push_back(Dim::Unknown());
  return sizes;
}

}  // namespace tensord::core
