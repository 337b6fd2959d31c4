#include "core/ops/arg.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/views.h"
#include "core/ops/inferred_sizes.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

constexpr std::string_view kTensorLike = "a tensor, a number or a list of them";

// Visits the numbers of a nested list, and returns false unless it has exactly these sizes.
bool VisitNumbers(const Argument& literal, std::span<const int64_t> sizes, FunctionRef<void(const Scalar&)> visit) {
  if (sizes.empty()) {
    if (const auto* number = literal.get<Scalar>()) visit(*number);
    return literal.is<Scalar>();
  }
  return literal.is<Argument::List>() && std::ssize(literal.children()) == sizes.front() &&
         std::ranges::all_of(literal.children(),
                             [&](const Argument& item) { return VisitNumbers(item, sizes.subspan(1), visit); });
}

}  // namespace

std::vector<Arg> Arg::children() const {
  std::vector<Arg> items;
  for (const Argument& child : argument_->children()) items.emplace_back(*expansion_, child, parameter_);
  return items;
}

void Arg::Refuse(std::string_view expected) const {
  throw InvalidArgument("{} must be {}, but is {}", parameter_, expected, argument_->Describe());
}

std::string_view Arg::OneOf(std::initializer_list<std::string_view> choices) const {
  const auto* text = argument_->get<std::string>();
  if (text == nullptr || std::ranges::find(choices, *text) == choices.end()) {
    Refuse(fmt::format("one of '{}'", fmt::join(choices, "', '")));
  }
  return *text;
}

Value Arg::FromLiteral(std::optional<DType> dtype) const {
  if (!argument_->is<Scalar>() && !is_list()) Refuse(kTensorLike);
  Ints sizes;
  for (const Argument* level = argument_; level->is<Argument::List>(); level = level->children().data()) {
    sizes.push_back(std::ssize(level->children()));
    if (level->children().empty()) break;
  }

  const DType floatx = graph().settings().floatx;
  std::optional<DType> natural;
  bool has_negative = false;
  if (!VisitNumbers(*argument_, sizes, [&](const Scalar& number) {
        natural = Higher(natural.value_or(DType::kBool), number.DefaultDType(floatx));
        has_negative = has_negative || number.ToDouble() < 0;
      })) {
    throw InvalidArgument("{} is not a rectangular list of numbers; give every row the same length", parameter_);
  }
  if (natural == DType::kUInt64 && has_negative) natural = Promote(DType::kInt64, DType::kUInt64, floatx);

  Tensor tensor(graph().resources().memory, dtype.value_or(natural.value_or(floatx)), sizes);
  std::byte* next = tensor.mutable_data();
  VisitNumbers(*argument_, sizes, [&](const Scalar& number) {
    number.Store(tensor.dtype(), next);
    next += SizeOf(tensor.dtype());
  });
  return graph().Constant(std::move(tensor));
}

Value Arg::AsTensorOf(DType dtype) const {
  return argument_->HasSymbol() ? Cast(As<Value>(), dtype) : FromLiteral(dtype);
}

AnyValue Arg::Read(std::type_identity<AnyValue> /*type*/) const {
  if (const auto* symbol = argument_->get<Symbol>()) return expansion_->value_of(*symbol);
  if (!is_list() || !argument_->HasSymbol()) return FromLiteral(std::nullopt);
  std::vector<Operand> items;
  for (const Arg& item : children()) items.push_back(item.As<Operand>());
  const DType dtype = CommonType(items);
  std::vector<Value> layers;
  for (const Operand& item : items) layers.push_back(Cast(graph(), item, dtype));
  return Stack(layers, 0);
}

Value Arg::Read(std::type_identity<Value> /*type*/) const { return ToDense(As<AnyValue>()); }

Operand Arg::Read(std::type_identity<Operand> /*type*/) const {
  if (const auto* number = argument_->get<Scalar>()) return {graph(), *number};
  return As<Value>();
}

Dim Arg::Read(std::type_identity<Dim> /*type*/) const {
  const auto* symbol = argument_->get<Symbol>();
  if (symbol == nullptr) return As<int64_t>();
  const Dim resolved = graph().ResolveDim(As<Value>());
  return resolved.known() ? resolved : InferredSizes(*symbol, 1).front();
}

Shape Arg::Read(std::type_identity<Shape> /*type*/) const {
  Shape shape;
  if (is_list()) {
    for (const Arg& item : children()) shape.push_back(item.As<Dim>());
    return shape;
  }
  if (!argument_->is<Symbol>()) return {As<Dim>()};

  const auto sizes = As<Value>();
  if (!IsInteger(sizes.dtype()) || sizes.rank() > 1 || !(sizes.count() <= kMaxRank)) {
    Refuse("a list of integers, or an integer vector of a known, short length");
  }
  const Tensor* known = graph().Resolve(sizes);
  if (known == nullptr) return InferredSizes(*argument_->get<Symbol>(), sizes.count().value());
  for (int64_t i = 0; i < sizes.count(); ++i) shape.emplace_back(known->at(i).ToInt64());
  return shape;
}

bool Arg::Read(std::type_identity<bool> /*type*/) const {
  const auto* number = argument_->get<Scalar>();
  if (number == nullptr || number->is_float() || !number->FitsIn(DType::kBool)) Refuse("True or False");
  return number->ToInt64() != 0;
}

int64_t Arg::Read(std::type_identity<int64_t> /*type*/) const {
  const auto* number = argument_->get<Scalar>();
  if (number == nullptr || !number->is_integer()) Refuse(argument_->is<Symbol>() ? "a plain integer" : "an integer");
  return number->ToInt64();
}

double Arg::Read(std::type_identity<double> /*type*/) const {
  const auto* number = argument_->get<Scalar>();
  if (number == nullptr) Refuse("a plain number");
  return number->ToDouble();
}

std::string_view Arg::Read(std::type_identity<std::string_view> /*type*/) const {
  const auto* text = argument_->get<std::string>();
  if (text == nullptr) Refuse("a string");
  return *text;
}

DType Arg::Read(std::type_identity<DType> /*type*/) const { return ParseDType(As<std::string_view>()); }

Ints Arg::Read(std::type_identity<Ints> /*type*/) const {
  if (!is_list()) return {As<int64_t>()};
  Ints ints;
  for (const Arg& item : children()) ints.push_back(item.As<int64_t>());
  return ints;
}

std::vector<Value> Arg::Read(std::type_identity<std::vector<Value>> /*type*/) const {
  std::vector<Value> values;
  if (is_list()) {
    for (const Arg& item : children()) values.push_back(item.As<Value>());
    return values;
  }
  const auto stacked = As<Value>();
  constexpr int64_t kMostSlices = int64_t{1} << 16;
  if (stacked.rank() == 0 || !(stacked.size(0) <= kMostSlices)) Refuse("a list of tensors");
  for (int64_t i = 0; i < stacked.size(0); ++i) values.push_back(RemoveAxes(SliceAxis(stacked, 0, {i, 1}), {0}));
  return values;
}

}  // namespace tensord::core
