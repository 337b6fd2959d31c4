#include "client/src/files/npy_strings.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/values/utf8.h"

namespace tensord::internal {
namespace {

constexpr std::size_t kPaddedChunkSize = std::size_t{1} << 20;

std::string FromUtf32(std::string_view units, std::size_t position) {
  std::string text;
  for (char32_t character = 0; !units.empty(); units.remove_prefix(sizeof(character))) {
    std::memcpy(&character, units.data(), sizeof(character));
    if (character >= 0xDC80 && character <= 0xDCFF) {  // Python keeps a byte that is not UTF-8 as such a surrogate.
      text += static_cast<char>(character);
    } else if (!AppendUtf8(character, text)) {
      Refuse("its string {} has U+{:X}, which is no character; save it as bytes", position, std::uint32_t{character});
    }
  }
  return text;
}

}  // namespace

Array FromPaddedStrings(const NpyHeader& header, std::string_view padded) {
  std::vector<std::string> strings;
  for (const std::size_t unit = header.unit_size(); !padded.empty(); padded.remove_prefix(header.item_size())) {
    const std::size_t filled = padded.substr(0, header.item_size()).find_last_not_of('\0') + 1;
    const std::string_view units = padded.substr(0, (filled + unit - 1) / unit * unit);
    strings.push_back(header.is_unicode ? FromUtf32(units, strings.size()) : std::string(units));
  }
  return {header.shape, strings};
}

NpyHeader HeaderForStrings(const Array& strings) {
  std::size_t most_bytes = 1;
  std::size_t most_characters = 1;
  bool is_unicode = true;
  for (std::int64_t position = 0; position < strings.size(); ++position) {
    const std::string_view text = strings.StringAt(position);
    if (text.ends_with('\0')) {
      Refuse("string {} ends in a NUL byte, which NumPy's files drop; use another format, such as JSON", position);
    }
    const auto characters = DecodeUtf8(text);
    is_unicode = is_unicode && characters;
    most_bytes = std::max(most_bytes, text.size());
    most_characters = std::max(most_characters, characters ? characters->size() : 0);
  }
  return {.dtype = DType::kString,
          .shape = strings.shape(),
          .string_width = is_unicode ? most_characters : most_bytes,
          .is_unicode = is_unicode};
}

void PutPaddedStrings(const NpyHeader& header, const Array& strings, const std::function<void(std::string_view)>& put) {
  std::string chunk;
  for (std::int64_t position = 0; position < strings.size(); ++position) {
    const std::size_t end = chunk.size() + header.item_size();
    if (header.is_unicode) {
      const std::u32string characters = *DecodeUtf8(strings.StringAt(position));
      chunk.append(reinterpret_cast<const char*>(characters.data()), characters.size() * sizeof(char32_t));
    } else {
      chunk += strings.StringAt(position);
    }
    chunk.resize(end);
    if (chunk.size() < kPaddedChunkSize) continue;
    put(chunk);
    chunk.clear();
  }
  put(chunk);
}

}  // namespace tensord::internal
