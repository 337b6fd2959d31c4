#include "client/src/values/utf8.h"

#include <bit>
#include <iterator>

namespace tensord::internal {
namespace {

constexpr int kBitsPerFollower = 6;
constexpr unsigned kFollowerMark = 0x80;
constexpr unsigned kFollowerBits = 0x3F;

// Zero if it has no form in UTF-8.
int EncodedSize(char32_t character) {
  if ((character >= 0xD800 && character <= 0xDFFF) || character > 0x10FFFF) return 0;
  return character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
}

}  // namespace

std::optional<char32_t> TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  const int size = std::countl_one(lead);
  if (size == 0) return lead;
  if (size == 1 || size - 1 > std::ssize(text)) return std::nullopt;
  char32_t character = lead & (0x7FU >> size);
  for (const unsigned char follower : text.substr(0, size - 1)) {
    if ((follower & ~kFollowerBits) != kFollowerMark) return std::nullopt;
    character = character << kBitsPerFollower | (follower & kFollowerBits);
  }
  if (EncodedSize(character) != size) return std::nullopt;
  text.remove_prefix(size - 1);
  return character;
}

std::optional<std::u32string> DecodeUtf8(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const auto character = TakeCharacter(text);
    if (!character) return std::nullopt;
    characters += *character;
  }
  return characters;
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!TakeCharacter(text)) return false;
  }
  return true;
}

bool AppendUtf8(char32_t character, std::string& text) {
  const int size = EncodedSize(character);
  if (size == 0) return false;
  const unsigned lead_mark = size == 1 ? 0 : 0xFF00U >> size;
  text += static_cast<char>(lead_mark | character >> (kBitsPerFollower * (size - 1)));
  for (int left = size - 2; left >= 0; --left) {
    text += static_cast<char>(kFollowerMark | (character >> (kBitsPerFollower * left) & kFollowerBits));
  }
  return true;
}

}  // namespace tensord::internal
