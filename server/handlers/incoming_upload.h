#pragma once

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/base/error.h"
#include "server/handlers/stream.h"

namespace tensord::server {

// A stream of messages that have a `header` in the first, `data` in any, and `finish` in the last.
template <class Message>
class IncomingUpload {
 public:
  // Waits for the header.
  explicit IncomingUpload(Receiver<Message> receive) : receive_(receive) {
    if (!receive_(message_) || !message_.has_header()) {
      throw core::InvalidArgument("the first message of an upload must have a header");
    }
    header_ = message_.header();
  }

  const auto& header() const { return header_; }

  // The next message's data, valid until the one after; or nothing once the upload has finished.
  std::optional<std::string_view> Next() {
    if (std::exchange(is_first_, false)) return message_.data();
    if (message_.finish()) return std::nullopt;
    if (!receive_(message_)) {
      throw core::InvalidArgument("the upload ended without a message that says finish, and changed nothing");
    }
    if (message_.has_header()) throw core::InvalidArgument("only the first message of an upload may have a header");
    return message_.data();
  }

 private:
  Receiver<Message> receive_;
  Message message_;
  std::remove_cvref_t<decltype(std::declval<Message>().header())> header_;
  bool is_first_ = true;
};

}  // namespace tensord::server
