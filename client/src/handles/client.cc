#include "tensord/client.h"

#include "client/src/graph/codec.h"
#include "client/src/graph/term.h"
#include "client/src/transport/transport.h"

namespace tensord {

Client::Client(std::string_view address, const ClientOptions& options)
    : transport_(std::make_shared<internal::Transport>(address, options)) {}

Client Client::WithTimeout(Timeout timeout) const {
  Client limited = *this;
  limited.timeout_ = timeout;
  return limited;
}

Session Client::CreateSession(const SessionOptions& options) const {
  v1::CreateSessionRequest request = internal::Encode(options);
  transport_->Call<v1::CreateSessionResponse>(request, {.session = request.session(), .timeout = timeout_});
  Session session(std::make_shared<internal::RemoteSession>(
      internal::RemoteSession{transport_, request.session(), options.ephemeral}));
  session.owned_ = true;
  return session;
}

Session Client::AttachSession(std::string_view name) const {
  return Session(std::make_shared<internal::RemoteSession>(
      internal::RemoteSession{transport_, std::string(name.empty() ? internal::kDefaultSession : name)}));
}

Session Client::DefaultSession() const { return AttachSession(internal::kDefaultSession); }

std::vector<SessionInfo> Client::ListSessions() const {
  return internal::DecodeAll(
      transport_->Call<v1::ListSessionsResponse>(v1::ListSessionsRequest(), {.timeout = timeout_}).sessions());
}

std::vector<OpInfo> Client::ListOps() const {
  return internal::DecodeAll(transport_->Call<v1::ListOpsResponse>(v1::ListOpsRequest(), {.timeout = timeout_}).ops());
}

}  // namespace tensord
