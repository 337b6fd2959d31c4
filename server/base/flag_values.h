#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tensord::server {

struct Address {
  std::string host;    // An IPv6 address keeps its brackets.
  int port = 0;        // Zero asks for a free port.
  std::string socket;  // The path of a Unix socket, in place of those two.

  std::string ToString() const;
};

// Whether the path fits a socket's address, and means itself in gRPC's URIs.
bool IsSocketPath(std::string_view path);

// Each of these throws core::Error, with an example of what it accepts.

// "127.0.0.1:50051", "[::1]:0".
Address ParseAddress(std::string_view text);
// The same, or "unix:/run/tensord/socket".
Address ParseGrpcAddress(std::string_view text);
// "1048576", "512MiB", "1.5 Gi", "2GB". Units with an `i` are powers of 1,024, and the others of 1,000.
std::int64_t ParseBytes(std::string_view text);
// "250ms", "30s", "2m", "1h". A plain number is seconds.
std::chrono::milliseconds ParseDuration(std::string_view text);

}  // namespace tensord::server
