#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tensord::core {

// Reads bytes that come in pieces of any size, once and from front to back.
class ByteStream {
 public:
  // Gives the next piece, which lasts until it is called again, or nothing at the end.
  using Pieces = std::function<std::optional<std::string_view>()>;

  explicit ByteStream(Pieces pieces) : pieces_(std::move(pieces)) {}

  // Takes nothing. It must come before any Take.
  bool StartsWith(std::string_view prefix);
  // At most so many bytes, which last until the next call. It gives none only at the end.
  std::string_view Take(size_t most = std::string_view::npos);

 private:
  std::string_view TakeFromPiece(size_t most);

  Pieces pieces_;
  std::string start_;  // What StartsWith has looked at.
  size_t taken_of_start_ = 0;
  std::string_view piece_;
  bool has_ended_ = false;
};

}  // namespace tensord::core
