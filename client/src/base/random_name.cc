#include "client/src/base/random_name.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdint>

#include "tensord/error.h"

namespace tensord::internal {

// Each write takes one as its request id, and a std::random_device can take longer to construct than the call.
std::string RandomName(std::string_view prefix) {
  std::array<std::uint32_t, 3> words{};
  if (getentropy(words.data(), sizeof(words)) != 0) {
    ThrowError(StatusCode::kInternal, "the system gave no random bytes");
  }
  return fmt::format("{}{:08x}{:08x}{:08x}", prefix, words[0], words[1], words[2]);
}

}  // namespace tensord::internal
