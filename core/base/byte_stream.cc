#include "core/base/byte_stream.h"

namespace tensord::core {

bool ByteStream::StartsWith(std::string_view prefix) {
  while (start_.size() < prefix.size() && !has_ended_) start_ += TakeFromPiece(prefix.size() - start_.size());
  return start_.starts_with(prefix);
}

std::string_view ByteStream::Take(size_t most) {
  if (taken_of_start_ == start_.size()) return TakeFromPiece(most);
  const std::string_view taken = std::string_view(start_).substr(taken_of_start_, most);
  taken_of_start_ += taken.size();
  return taken;
}

std::string_view ByteStream::TakeFromPiece(size_t most) {
  while (piece_.empty() && !has_ended_) {
    const std::optional<std::string_view> next = pieces_();
    has_ended_ = !next;
    piece_ = next.value_or("");
  }
  const std::string_view taken = piece_.substr(0, most);
  piece_.remove_prefix(taken.size());
  return taken;
}

}  // namespace tensord::core
