#pragma once

#include <cstdint>
#include <string_view>

namespace tensord::server {

// A count and a digest of some rows of `records` and `blob_uses`. Being sums, they follow a change at the cost of that
// change. They are part of the store's format.
struct Tally {
  // A record's row has its checksum and two zeros; a use's has its blob, its size and its number.
  static Tally OfRow(std::int64_t kind, std::string_view key, std::int64_t first, std::int64_t size = 0,
                     std::int64_t number = 0);

  Tally& operator+=(const Tally& other);
  Tally& operator-=(const Tally& other);
  bool operator==(const Tally&) const = default;

  std::uint64_t rows = 0;
  std::uint64_t digest = 0;
  std::uint64_t lasting_digest = 0;  // Of those that a clear keeps.
};

}  // namespace tensord::server
