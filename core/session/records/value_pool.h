#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Makes tensors from stored bytes, with one buffer for those that are equal. A store has a copy of a value for each of
// its users, so a session that fitted in memory would otherwise not fit when it is loaded.
class ValuePool {
 public:
  // Fills a span with the bytes from an offset on.
  using Bytes = FunctionRef<void(int64_t offset, std::span<std::byte>)>;

  explicit ValuePool(const Resources& resources) : resources_(resources) {}

  Tensor Load(DType dtype, const Ints& sizes, int64_t bytes, Bytes read);
  // An equal tensor that it has already, or else this one.
  Tensor Share(const Tensor& tensor);

 private:
  Tensor FindOrMake(DType dtype, const Ints& sizes, int64_t bytes, Bytes read, FunctionRef<Tensor()> make);

  Resources resources_;
  // By dtype, count, bytes and the checksum of the start.
  std::multimap<std::tuple<DType, int64_t, int64_t, uint32_t>, Tensor> loaded_;
};

}  // namespace tensord::core
