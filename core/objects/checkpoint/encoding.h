#pragma once

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/tensor/shape.h"
#include "core/tensor/tensor.h"

// The small conventions of TensorFlow's files, which the readers and writers in this folder share.
namespace tensord::core {

inline constexpr int kBundleVersion = 1;
inline constexpr int kStringCode = 7;

// How much is checksummed or copied between checks for cancellation. It stays in the cache meanwhile.
inline constexpr int64_t kBytesPerStep = int64_t{256} << 10;

int CodeOf(DType dtype);
std::optional<DType> DTypeOfCode(int code);
std::string NameOfCode(int code);

// A CRC32C as the files store it.
uint32_t Masked(uint32_t checksum);

// What is stored before the texts of strings.
struct StringHead {
  StringHead(int64_t count, FunctionRef<uint64_t(int64_t index)> length_at);
  explicit StringHead(uint64_t length) : StringHead(1, [&](int64_t) { return length; }) {}

  std::string bytes;
  uint32_t checksum = 0;  // The entry's, as far as the texts.
};

// The key of a slice of the tensor under `key`. A length of -1 is the whole axis.
std::string SliceKey(std::string_view key, const Ints& starts, const Ints& lengths);
inline bool IsSliceKey(std::string_view key) { return key.starts_with('\0'); }

// Takes a varint off the front of `bytes`. Absent if there is none.
std::optional<uint64_t> TakeVarint(std::string_view& bytes);

// Parses a message of messages.proto, first growing `charge` by what it may take. Says whether it was well formed.
bool ParseMessage(std::string_view bytes, google::protobuf::MessageLite& message, Charge& charge);

bool IsUtf8(std::string_view text);
// `text` with its control characters escaped, and its other bytes too unless they are UTF-8.
std::string Printable(std::string_view text);
// For messages, as Quoted is. That would cut off the end of most keys and paths, which is what tells them apart.
std::string QuotedName(std::string_view name);

inline std::span<const std::byte> AsBytes(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view AsText(const Tensor& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(bytes.bytes())};
}

}  // namespace tensord::core
