#include "core/objects/checkpoint/encoding.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "common/ascii.h"
#include "core/base/checksum.h"

namespace tensord::core {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors and checksums are stored as they are in memory");

// In the order of kDTypeTable.
constexpr std::array kCodes{10, 6, 5, 3, 9, 4, 17, 22, 23, 19, 14, 1, 2, kStringCode};
static_assert(kCodes.size() == kDTypeTable.size());

template <class T>
std::span<const std::byte> BytesOfValue(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

// Integers whose bytes sort as they do: n bytes start with n one bits, all flipped if the number is negative.
void AppendOrdered(std::string& key, int64_t number) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const auto size = static_cast<unsigned>(std::bit_width(magnitude)) / 7 + 1;
  for (unsigned i = 0; i < size; ++i) {
    const unsigned shift = 8 * (size - 1 - i);
    const unsigned ones = std::min(size - std::min(size, 8 * i), 8U);
    const uint64_t byte = (shift < 64 ? magnitude >> shift : 0) | (0xff00U >> ones);
    key += static_cast<char>(number < 0 ? ~byte : byte);
  }
}

// At least the number of objects that parsing makes: the length-delimited fields, and `levels` below them.
int64_t CountSubmessages(std::string_view bytes, int levels) {
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  int64_t count = 0;
  while (!bytes.empty()) {
    const int64_t worst_case = count + std::ssize(bytes) / 2 + 1;
    const uint64_t type = TakeVarint(bytes).value_or(UINT64_MAX) % 8;
    std::optional<uint64_t> size;
    if (type == kVarint && TakeVarint(bytes)) size = 0;
    if (type == kDelimited) size = TakeVarint(bytes);
    if (type == kFixed32 || type == kFixed64) size = type == kFixed32 ? 4 : 8;
    if (!size || *size > bytes.size()) return worst_case;
    if (type == kDelimited) count += 1 + (levels > 0 ? CountSubmessages(bytes.substr(0, *size), levels - 1) : 0);
    bytes.remove_prefix(*size);
  }
  return count;
}

bool IsContinuation(char byte) { return std::countl_one(static_cast<uint8_t>(byte)) == 1; }

}  // namespace

int CodeOf(DType dtype) { return kCodes.at(static_cast<size_t>(dtype)); }

std::optional<DType> DTypeOfCode(int code) {
  const auto* found = std::ranges::find(kCodes, code);
  return found == kCodes.end() ? std::nullopt : std::optional(kDTypeTable.at(found - kCodes.begin()).dtype);
}

std::string NameOfCode(int code) {
  constexpr std::array<std::pair<int, std::string_view>, 4> kOthers{
      {{8, "complex64"}, {18, "complex128"}, {20, "resource"}, {21, "variant"}}};
  if (const std::optional<DType> dtype = DTypeOfCode(code)) return ToString(*dtype);
  for (const auto& [other, name] : kOthers) {
    if (other == code) return std::string(name);
  }
  return fmt::format("dtype {}", code);
}

uint32_t Masked(uint32_t checksum) { return std::rotr(checksum, 15) + 0xa282ead8U; }

// A length is stored as a varint, but checksummed at a fixed width.
StringHead::StringHead(int64_t count, FunctionRef<uint64_t(int64_t)> length_at) {
  for (int64_t index = 0; index < count; ++index) {
    uint64_t length = length_at(index);
    checksum = Crc32c(BytesOfValue(length).first(length <= UINT32_MAX ? sizeof(uint32_t) : sizeof(uint64_t)), checksum);
    for (; length >= 0x80; length >>= 7U) bytes += static_cast<char>(length | 0x80U);
    bytes += static_cast<char>(length);
  }
  const uint32_t stored = Masked(checksum);
  for (const std::byte byte : BytesOfValue(stored)) bytes += static_cast<char>(byte);
  checksum = Crc32c(BytesOfValue(stored), checksum);
}

std::string SliceKey(std::string_view key, const Ints& starts, const Ints& lengths) {
  std::string result(1, '\0');
  for (const char c : key) result.append(1, c).append(c == '\0' ? "\xff" : "");
  result += {'\0', '\1'};
  result += starts.empty() ? std::string(1, '\0') : std::string{'\1', static_cast<char>(starts.size())};
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    AppendOrdered(result, starts[axis]);
    AppendOrdered(result, lengths[axis]);
  }
  return result;
}

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const uint64_t byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

bool ParseMessage(std::string_view bytes, google::protobuf::MessageLite& message, Charge& charge) {
  constexpr int64_t kBytesPerSubmessage = 192;
  if (bytes.size() > INT32_MAX) return false;
  charge.Grow(2 * std::ssize(bytes) + kBytesPerSubmessage * CountSubmessages(bytes, 1));
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

bool IsUtf8(std::string_view text) {
  constexpr std::array<uint32_t, 3> kLowest{0x80, 0x800, 0x10000};
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text.front());
    const auto size = static_cast<size_t>(std::countl_one(lead));
    if (size == 1 || size > 4 || size > text.size()) return false;
    if (size > 0) {
      uint32_t point = lead & (0x7fU >> size);
      for (const char byte : text.substr(1, size - 1)) {
        if (!IsContinuation(byte)) return false;
        point = point << 6U | (static_cast<uint8_t>(byte) & 0x3fU);
      }
      if (point < kLowest.at(size - 2) || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) return false;
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return true;
}

std::string Printable(std::string_view text) {
  const bool is_utf8 = IsUtf8(text);
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    result += IsPrintable(c) || (byte >= 0x80 && is_utf8) ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return result;
}

std::string QuotedName(std::string_view name) {
  size_t size = std::min<size_t>(name.size(), 400);
  while (size > 0 && size < name.size() && IsContinuation(name[size])) --size;
  return fmt::format("'{}{}'", Printable(name.substr(0, size)), size < name.size() ? "..." : "");
}

}  // namespace tensord::core
