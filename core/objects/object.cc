#include "core/objects/object.h"

#include <charconv>

namespace tensord::core {

std::string_view Describe(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::kList:
      return "a list";
    case ObjectKind::kDict:
      return "a dict";
    case ObjectKind::kTemplate:
      return "a template";
    case ObjectKind::kVariable:
      return "a variable";
    case ObjectKind::kFrozenSaver:
      return "a frozen saver";
    case ObjectKind::kLoadStatus:
      return "a load status";
    case ObjectKind::kLayer:
      return "a layer";
    case ObjectKind::kModel:
      return "a model";
    case ObjectKind::kOptimizer:
      return "an optimizer";
    case ObjectKind::kFunction:
      return "a function";
    case ObjectKind::kTracedModel:
      return "a traced model";
    case ObjectKind::kPlain:
    case ObjectKind::kCheckpoint:
      break;
  }
  return "a plain object";
}

std::optional<int64_t> ListPosition(std::string_view name) {
  uint32_t position = 0;
  std::from_chars(name.data(), name.data() + name.size(), position);
  if (std::to_string(position) != name) return std::nullopt;
  return position;
}

}  // namespace tensord::core
