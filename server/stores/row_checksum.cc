#include "server/stores/row_checksum.h"

#include <array>
#include <span>

#include "core/base/checksum.h"

namespace tensord::server {

std::int64_t RowChecksum(SqlValues values) {
  std::uint32_t checksum = 0;
  for (const SqlValue& value : values) {
    const auto* number = std::get_if<std::int64_t>(&value);
    const auto* bytes = std::get_if<std::string_view>(&value);
    std::array<std::int64_t, 2> head{static_cast<std::int64_t>(value.index()), 0};
    if (number != nullptr) head[1] = *number;
    if (bytes != nullptr) head[1] = std::ssize(*bytes);
    checksum = core::Crc32c(std::as_bytes(std::span(head)), checksum);
    if (bytes != nullptr) checksum = core::Crc32c(std::as_bytes(std::span(*bytes)), checksum);
  }
  return checksum;
}

}  // namespace tensord::server
