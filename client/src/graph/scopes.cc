// What a thread's RAII scopes make current.

#include "client/src/graph/scopes.h"

#include <ranges>
#include <utility>

#include "client/src/transport/transport.h"
#include "tensord/client.h"

namespace tensord {
namespace {

// Outermost first. Scopes may end in any order, though on the thread that began them.
template <class T>
std::vector<const T*>& OpenScopes() {
  thread_local std::vector<const T*> open;
  return open;
}

}  // namespace

CaptureDependencies::CaptureDependencies(Object a_template) : template_(std::move(a_template)) {
  OpenScopes<Object>().push_back(&template_);
}

CaptureDependencies::~CaptureDependencies() { std::erase(OpenScopes<Object>(), &template_); }

std::vector<Object> internal::CapturingTemplates(const RemoteSession& session) {
  std::vector<Object> templates;
  for (const Object* open : OpenScopes<Object>()) {
    if (IsSameSession(*TermOf(*open)->session, session)) templates.push_back(*open);
  }
  return templates;
}

SessionScope::SessionScope(const Session& session) : session_(session.remote_) {
  session_.timeout_ = session.timeout_;
  OpenScopes<Session>().push_back(&session_);
}

SessionScope::~SessionScope() { std::erase(OpenScopes<Session>(), &session_); }

Session Client::GetSession() const {
  for (const Session* open : OpenScopes<Session>() | std::views::reverse) {
    if (!open->remote_->transport->SharesSessionsWith(*transport_)) continue;
    Session session(open->remote_);
    session.timeout_ = open->timeout_;
    return session;
  }
  return DefaultSession();
}

}  // namespace tensord
