#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/src/graph/held_name.h"
#include "client/src/graph/term.h"

namespace tensord::internal {

// A HeldName for something that the library keeps in a session, which the destructor releases at once.
class TemporaryName {
 public:
  TemporaryName(std::shared_ptr<const RemoteSession> session, std::string_view kind);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  const RemoteSession& session() const { return *session_; }
  const std::string& text() const { return name_.text(); }

 private:
  std::shared_ptr<const RemoteSession> session_;
  HeldName name_;
};

}  // namespace tensord::internal
