#include "client/src/graph/temporary_name.h"

#include <exception>
#include <utility>

#include "client/src/base/random_name.h"
#include "client/src/graph/session_call.h"

namespace tensord::internal {

TemporaryName::TemporaryName(std::shared_ptr<const RemoteSession> session, std::string_view prefix)
    : session_(std::move(session)), text_(RandomName(prefix)) {}

TemporaryName::~TemporaryName() {
  try {
    SessionCall<v1::ReleaseRequest> call(*session_, kLongestCleanUp);
    call->add_names(text_);
    call.Send<v1::ReleaseResponse>();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is gone already, or there is no one to tell.
  }
}

}  // namespace tensord::internal
