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
  version.is_standalone_ = version && version < KerasVersion(2, 4) && !text.starts_with("-tf");
  return version;
}

}  // namespace tensord::core
