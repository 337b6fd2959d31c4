#include "client/src/graph/temporary_name.h"

#include <exception>
#include <utility>

#include "client/src/graph/session_call.h"

namespace tensord::internal {

TemporaryName::TemporaryName(std::shared_ptr<const RemoteSession> session, std::string_view kind)
    : session_(std::move(session)), name_(*session_, kind) {}

TemporaryName::~TemporaryName() {
  try {
    SessionCall<v1::ReleaseRequest> call(*session_, kLongestCleanUp);
    call->add_names(text());
    call.Send<v1::ReleaseResponse>();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is gone already, or there is no one to tell.
  }
}

}  // namespace tensord::internal
