#include "core/models/keras_version.h"

#include <charconv>

namespace tensord::core {

KerasVersion KerasVersion::Parse(std::string_view text) {
  KerasVersion version;
  for (int& number : version.numbers_) {
    text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  return version;
}

}  // namespace tensord::core
