#include "core/ops/structure.h"

#include <algorithm>
#include <iterator>

#include "core/base/error.h"

namespace tensord::core {
namespace {

constexpr int kDeepestStructure = 32;

bool IsLeaf(const Argument& value) { return value.is<Symbol>() || value.is<Scalar>(); }

void CheckLevels(const Argument& value, std::string_view what, int levels) {
  if (IsLeaf(value) || value.is<Argument::None>()) return;
  if (!value.is<Argument::List>()) {
    throw InvalidArgument("{} must be made of tensors, numbers and lists, but has {}", what, value.Describe());
  }
  if (levels == 0) throw InvalidArgument("{} nests more than {} deep; flatten it", what, kDeepestStructure);
  for (const Argument& item : value.children()) CheckLevels(item, what, levels - 1);
}

bool AreAlikeOnTop(const Argument& a, const Argument& b) {
  const auto* tensor = a.get<Symbol>();
  if (tensor == nullptr) {
    if (b.is<Symbol>()) return AreAlikeOnTop(b, a);
    return IsLeaf(a) == IsLeaf(b) && a.is<Argument::List>() == b.is<Argument::List>() &&
           a.children().size() == b.children().size();
  }
  const TensorType& type = tensor->type();
  if (const auto* number = b.get<Scalar>()) return type.shape.empty() && number->FitsIn(type.dtype);
  const auto* other = b.get<Symbol>();
  return other != nullptr && type.dtype == other->type().dtype && MayEqual(type.shape, other->type().shape);
}

}  // namespace

void CheckStructure(const Argument& value, std::string_view what) { CheckLevels(value, what, kDeepestStructure); }

void CheckAlike(const Argument& value, std::string_view what, const Argument& model, std::string_view model_name) {
  if (!AreAlikeOnTop(value, model)) {
    throw InvalidArgument("{} has {} where {} has {}; give them the same structure, dtypes and shapes", what,
                          value.Describe(), model_name, model.Describe());
  }
  for (size_t i = 0; i < value.children().size(); ++i) {
    CheckAlike(value.children()[i], what, model.children()[i], model_name);
  }
}

std::vector<Argument> LeavesOf(const Argument& structure) {
  std::vector<Argument> leaves;
  MapLeaves(structure, [&](const Argument& leaf) { return leaves.emplace_back(leaf); });
  return leaves;
}

std::vector<Arg> LeavesOf(const Arg& structure) {
  if (IsLeaf(structure.argument())) return {structure};
  std::vector<Arg> leaves;
  for (const Arg& item : structure.children()) std::ranges::copy(LeavesOf(item), std::back_inserter(leaves));
  return leaves;
}

Argument MapLeaves(const Argument& structure, FunctionRef<Argument(const Argument& leaf)> replace) {
  const auto* list = structure.get<Argument::List>();
  if (list == nullptr) return IsLeaf(structure) ? replace(structure) : structure;
  Argument::List mapped{.is_tuple = list->is_tuple};
  for (const Argument& item : list->items) mapped.items.push_back(MapLeaves(item, replace));
  return mapped;
}

}  // namespace tensord::core
