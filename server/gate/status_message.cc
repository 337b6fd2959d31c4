#include "server/gate/status_message.h"

#include <cstddef>

#include "common/ascii.h"

namespace tensord::server {
namespace {

constexpr std::size_t kMostEncodedBytes = 7000;  // Leaves room for the other trailers, and for what a proxy adds.

std::size_t EncodedSize(char c) { return IsPrintable(c) && c != '%' ? 1 : 3; }

bool ContinuesCharacter(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

}  // namespace

std::string FitStatusMessage(std::string_view message) {
  std::size_t encoded = 0;
  std::size_t character_start = 0;
  for (std::size_t i = 0; i < message.size(); ++i) {
    if (!ContinuesCharacter(message[i])) character_start = i;
    encoded += EncodedSize(message[i]);
    if (encoded > kMostEncodedBytes) return std::string(message.substr(0, character_start)) + "...";
  }
  return std::string(message);
}

}  // namespace tensord::server
