#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/src/graph/term.h"

namespace tensord::internal {

// A name for something that the library keeps in a session, which the destructor releases. No other session or
// generation has it, so it cannot come to mean anything else.
class TemporaryName {
 public:
  TemporaryName(std::shared_ptr<const RemoteSession> session, std::string_view prefix);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  const RemoteSession& session() const { return *session_; }
  const std::string& text() const { return text_; }

 private:
  std::shared_ptr<const RemoteSession> session_;
  std::string text_;
};

}  // namespace tensord::internal
