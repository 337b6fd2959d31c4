#include "tensord/load_status.h"

#include "client/src/graph/session_call.h"
#include "client/src/graph/temporary_name.h"
#include "tensord/v1/checkpoint_service.pb.h"

namespace tensord {
namespace {

template <class Response, class Request>
Response Ask(const internal::TemporaryName& status, Request request) {
  request.set_status(status.text());
  return internal::CallSession<Response>(status.session(), std::move(request));
}

std::vector<std::string> Keys(const google::protobuf::RepeatedPtrField<std::string>& keys) {
  return {keys.begin(), keys.end()};
}

}  // namespace

LoadReport LoadStatus::Report() const {
  const v1::LoadStatus status = Ask<v1::GetLoadStatusResponse>(*name_, v1::GetLoadStatusRequest()).status();
  return {.kind = kind_,
          .restored = Keys(status.restored()),
          .missing = Keys(status.missing()),
          .unused = Keys(status.unused()),
          .deferred = Keys(status.deferred()),
          .skipped = Keys(status.skipped()),
          .consumed = status.consumed(),
          .existing_objects_matched = status.existing_objects_matched(),
          .nontrivial_match = status.nontrivial_match(),
          .warning = status.warning()};
}

LoadStatus LoadStatus::Assert(LoadAssertion assertion) const {
  v1::AssertLoadRequest request;
  request.set_assertion(static_cast<v1::LoadAssertion>(assertion));
  Ask<v1::AssertLoadResponse>(*name_, request);
  return *this;
}

LoadStatus LoadStatus::ExpectPartial() const {
  Ask<v1::ExpectPartialResponse>(*name_, v1::ExpectPartialRequest());
  return *this;
}

std::int64_t LoadStatus::InitializeOrRestore() const {
  return Ask<v1::InitializeOrRestoreResponse>(*name_, v1::InitializeOrRestoreRequest()).initialized_count();
}

void StreamingRestore(const LoadStatus& status) {
  if (status.kind() == LoadKind::kNameBased) {
    throw UnimplementedError("a name-based restore defers nothing; restore again once the variables exist");
  }
  if (status.kind() == LoadKind::kInitializeOnly) {
    throw FailedPreconditionError("no checkpoint was given, so there is nothing to restore; use InitializeOrRestore");
  }
}

}  // namespace tensord
