#include "core/tensor/strings.h"

#include <utility>

#include "core/base/error.h"

namespace tensord::core {

void StringPacker::Add(std::string_view text) {
  constexpr size_t kLongText = 4096;
  text.size() > kLongText ? cancellation_.Check() : cancellation_.CheckAtTimes(count_);
  if (text.size() > UINT32_MAX) throw InvalidArgument("a string has {} bytes, but must be below 4 GiB", text.size());
  const auto length = static_cast<uint32_t>(text.size());
  if (const size_t needed = packed_.size() + sizeof(length) + length; needed > packed_.capacity()) {
    Charge larger(memory_, static_cast<int64_t>(2 * needed));
    packed_.reserve(2 * needed);
    charge_ = std::move(larger);
  }
  packed_.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  ++count_;
}

Tensor StringPacker::Finish(Ints sizes) const { return Tensor::FromPacked(memory_, std::move(sizes), packed_); }

}  // namespace tensord::core
