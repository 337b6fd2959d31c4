#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <strings.h>

#include <string>
#include <string_view>

namespace tensord {

// Whether `host` is `localhost` or spells an address in 127.0.0.0/8 or ::1, the latter in brackets. No other name
// counts, since what it resolves to can change.
inline bool IsLoopbackHost(std::string_view host) {
  constexpr unsigned char kLoopbackNetwork = 127;
  if (host.find('\0') != std::string_view::npos) return false;
  if (host.starts_with('[') && host.ends_with(']')) {
    in6_addr address{};
    if (inet_pton(AF_INET6, std::string(host.substr(1, host.size() - 2)).c_str(), &address) != 1) return false;
    return IN6_IS_ADDR_LOOPBACK(&address) ||
           (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == kLoopbackNetwork);
  }
  const std::string name(host);
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == kLoopbackNetwork;
  return strcasecmp(name.c_str(), "localhost") == 0;
}

}  // namespace tensord
