#include "core/session/records/value_pool.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/base/checksum.h"

namespace tensord::core {
namespace {

constexpr int64_t kWindowBytes = int64_t{64} << 10;

bool HasBytes(const Tensor& tensor, ValuePool::Bytes read, std::span<std::byte> window) {
  for (int64_t offset = 0; offset < tensor.bytes(); offset += std::ssize(window)) {
    const std::span<std::byte> part = window.first(std::min(std::ssize(window), tensor.bytes() - offset));
    read(offset, part);
    if (std::memcmp(part.data(), tensor.data() + offset, part.size()) != 0) return false;
  }
  return true;
}

}  // namespace

Tensor ValuePool::Load(DType dtype, const Ints& sizes, int64_t bytes, Bytes read) {
  return FindOrMake(dtype, sizes, bytes, read, [&] {
    const auto fill = [&](std::span<std::byte> all) { read(0, all); };
    if (IsString(dtype)) return Tensor::FromPacked(resources_.memory, sizes, bytes, fill);
    Tensor tensor(resources_.memory, dtype, sizes);
    fill(tensor.mutable_span());
    return tensor;
  });
}

Tensor ValuePool::Share(const Tensor& tensor) {
  const auto read = [&](int64_t offset, std::span<std::byte> bytes) {
    std::copy_n(tensor.data() + offset, bytes.size(), bytes.begin());
  };
  return FindOrMake(tensor.dtype(), tensor.sizes(), tensor.bytes(), read, [&] { return tensor; });
}

Tensor ValuePool::FindOrMake(DType dtype, const Ints& sizes, int64_t bytes, Bytes read, FunctionRef<Tensor()> make) {
  const int64_t count = ElementCount(sizes);
  std::vector<std::byte> window(std::min(bytes, kWindowBytes));
  read(0, window);
  const std::tuple key(dtype, count, bytes, Crc32c(window));
  for (auto [alike, end] = loaded_.equal_range(key); alike != end; ++alike) {
    if (HasBytes(alike->second, read, window)) return alike->second.Reshaped(sizes);
  }
  return loaded_.emplace(key, make())->second;
}

}  // namespace tensord::core
