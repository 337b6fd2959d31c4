#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tensord::server {

struct Address {
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;      // Zero asks for a free port.

  std::string ToString() const;
};

// Each of these throws core::Error, with an example of what it accepts.

// "127.0.0.1:50051", "[::1]:0".
Address ParseAddress(std::string_view text);
// "1048576", "512MiB", "1.5 Gi", "2GB". Units with an `i` are powers of 1,024, and the others of 1,000.
std::int64_t ParseBytes(std::string_view text);
// "250ms", "30s", "2m", "1h". A plain number is seconds.
std::chrono::milliseconds ParseDuration(std::string_view text);

}  // namespace tensord::server
