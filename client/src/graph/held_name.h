#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/src/base/random_name.h"
#include "client/src/transport/remote_session.h"
#include "common/held_prefix.h"

namespace tensord::internal {

// A name, or a directory of files, that the server keeps only while this object lasts and its process lives. No other
// session or generation has it, so it cannot come to mean anything else.
class HeldName {
 public:
  // `kind` is a part of it, for people.
  HeldName(const RemoteSession& session, std::string_view kind)
      : keeper_(session.keeper), text_(RandomName(std::string(kHeldPrefix).append(kind))) {
    keeper_->Add(session.transport, session.name, text_);
  }
  HeldName(const HeldName&) = delete;
  HeldName& operator=(const HeldName&) = delete;
  ~HeldName() { keeper_->Remove(text_); }

  const std::string& text() const { return text_; }

 private:
  std::shared_ptr<NameKeeper> keeper_;
  std::string text_;
};

}  // namespace tensord::internal
