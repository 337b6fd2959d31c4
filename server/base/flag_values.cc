#include "server/base/flag_values.h"

#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "common/ascii.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::server {
namespace {

constexpr std::string_view kUnixScheme = "unix:";
constexpr std::size_t kLongestSocketPath = sizeof(sockaddr_un::sun_path) - 1;

struct Unit {
  std::string_view suffix;
  double scale;
};

constexpr auto kByteUnits = std::to_array<Unit>({
    {"", 1},
    {"b", 1},  //
    {"k", 1e3},
    {"kb", 1e3},
    {"ki", 0x1p10},
    {"kib", 0x1p10},  //
    {"m", 1e6},
    {"mb", 1e6},
    {"mi", 0x1p20},
    {"mib", 0x1p20},  //
    {"g", 1e9},
    {"gb", 1e9},
    {"gi", 0x1p30},
    {"gib", 0x1p30},  //
    {"t", 1e12},
    {"tb", 1e12},
    {"ti", 0x1p40},
    {"tib", 0x1p40},
});
constexpr auto kTimeUnits = std::to_array<Unit>({{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}});

// A number from zero to `most` once it is scaled by its unit, whose case is free.
std::optional<std::int64_t> ParseQuantity(std::string_view text, std::span<const Unit> units, double most) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;

  std::string suffix(rest, text.end());
  suffix.erase(0, suffix.find_first_not_of(' '));
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto unit = std::ranges::find(units, suffix, &Unit::suffix);
  if (unit == units.end()) return std::nullopt;

  const double quantity = number * unit->scale;
  if (quantity >= 0 && quantity <= most) return std::llround(quantity);
  return std::nullopt;
}

bool IsHost(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  });
}

}  // namespace

std::string Address::ToString() const {
  return socket.empty() ? fmt::format("{}:{}", host, port) : fmt::format("{}{}", kUnixScheme, socket);
}

bool IsSocketPath(std::string_view path) {
  return IsPrintableWord(path, kLongestSocketPath) && path.find_first_of("%?#") == std::string_view::npos &&
         !path.starts_with("//");
}

Address ParseAddress(std::string_view text) {
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    const std::string_view host = text.substr(0, colon);
    const std::string_view digits = text.substr(colon + 1);
    std::uint16_t port = 0;
    const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), port);
    if (IsHost(host) && error == std::errc() && rest == digits.end()) return {.host = std::string(host), .port = port};
  }
  throw core::InvalidArgument("{} is not an address; write HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051",
                              core::Quoted(text));
}

Address ParseGrpcAddress(std::string_view text) {
  if (!text.starts_with(kUnixScheme)) return ParseAddress(text);
  std::string_view path = text.substr(kUnixScheme.size());
  if (path.starts_with("///")) path.remove_prefix(2);
  if (IsSocketPath(path)) return {.socket = std::string(path)};
  throw core::InvalidArgument(
      "{} is not a socket's address; write unix:PATH, with 1 to {} ASCII characters and no space, %, ? or #",
      core::Quoted(text), kLongestSocketPath);
}

std::int64_t ParseBytes(std::string_view text) {
  if (const auto bytes = ParseQuantity(text, kByteUnits, 0x1p62); bytes > 0) return *bytes;
  throw core::InvalidArgument("{} is not a size; write a positive number of bytes, such as 65536, 512MiB or 2GB",
                              core::Quoted(text));
}

std::chrono::milliseconds ParseDuration(std::string_view text) {
  constexpr double kYear = 365 * 24 * 3600e3;
  if (const auto milliseconds = ParseQuantity(text, kTimeUnits, kYear)) return std::chrono::milliseconds(*milliseconds);
  throw core::InvalidArgument("{} is not a duration; write one such as 250ms, 30s or 2m, up to a year",
                              core::Quoted(text));
}

}  // namespace tensord::server
