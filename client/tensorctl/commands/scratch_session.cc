#include "client/tensorctl/commands/scratch_session.h"

#include <chrono>
#include <exception>

#include "client/src/graph/codec.h"
#include "client/src/graph/session_call.h"

namespace tensord::ctl {

ScratchSession::ScratchSession(const internal::RemoteSession& other) {
  constexpr std::chrono::minutes kIdleTimeout(2);
  const auto request = internal::Encode(SessionOptions{.ephemeral = true, .idle_timeout = kIdleTimeout});
  remote_ = {.transport = other.transport, .name = request.session(), .ephemeral = true};
  internal::CallSession<v1::CreateSessionResponse>(remote_, request);
}

ScratchSession::~ScratchSession() {
  try {
    internal::CallSession<v1::DeleteSessionResponse>(remote_, v1::DeleteSessionRequest(), internal::kLongestCleanUp);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it expires by itself.
  }
}

}  // namespace tensord::ctl
