#include "tensord/shape.h"

namespace tensord {

std::string ToString(const Shape& shape) {
  std::string sizes;
  for (const std::int64_t size : shape) {
    if (!sizes.empty()) sizes += ", ";
    sizes += size == kUnknownSize ? "None" : std::to_string(size);
  }
  return "(" + sizes + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace tensord
