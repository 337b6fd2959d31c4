#include "server/stores/tally.h"

#include "core/session/records/kinds.h"
#include "server/stores/row_checksum.h"

namespace tensord::server {

Tally Tally::OfRow(std::int64_t kind, std::string_view key, std::int64_t first, std::int64_t size,
                   std::int64_t number) {
  // A CRC is linear, so two rows that traded a column would too often keep their sum.
  std::uint64_t mixed = static_cast<std::uint64_t>(RowChecksum({kind, key, first, size, number})) * 0x9e3779b97f4a7c15U;
  mixed ^= mixed >> 32U;
  return {1, mixed, kind <= static_cast<std::int64_t>(core::kLastLastingKind) ? mixed : 0};
}

Tally& Tally::operator+=(const Tally& other) {
  return *this = {rows + other.rows, digest + other.digest, lasting_digest + other.lasting_digest};
}

Tally& Tally::operator-=(const Tally& other) {
  return *this = {rows - other.rows, digest - other.digest, lasting_digest - other.lasting_digest};
}

}  // namespace tensord::server
