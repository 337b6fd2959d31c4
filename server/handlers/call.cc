#include "server/handlers/call.h"

#include <google/protobuf/message.h>

#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/session/models/model_scope.h"

namespace tensord::server {
namespace {

core::Receipt ReceiptFor(const google::protobuf::Message& response) {
  core::Receipt receipt{.method = std::string(response.GetTypeName())};
  if (response.ByteSizeLong() <= core::Receipt::kLargestAnswer) receipt.answer = response.SerializeAsString();
  return receipt;
}

void Replay(const core::Receipt& receipt, std::string_view request_id, google::protobuf::Message& response) {
  if (receipt.method != response.GetTypeName()) {
    throw core::InvalidArgument("the request_id {} was used for another method; give each request its own",
                                core::Quoted(request_id));
  }
  if (!receipt.answer || !response.ParseFromString(*receipt.answer)) {
    throw core::AlreadyExists("the request {} was applied, but its answer was too large to keep; do not send it again",
                              core::Quoted(request_id));
  }
}

}  // namespace

void Call::CheckMayWrite() const {
  if (may_write()) return;
  throw core::Error(core::Code::kPermissionDenied,
                    "this call writes, and the caller's role is read-only; use credentials that are read-write");
}

void Call::ReadSession(const std::string& name, uint64_t generation, core::FunctionRef<void(core::Scope&)> read) const {
  const std::shared_ptr<core::Session> session = Acquire(name);
  const std::shared_ptr<const core::State> state = session->Read(generation, cancellation_);
  core::ModelScope scope(*state, session->engine(), session->ResourcesFor(cancellation_));
  scope.UseHandles(session->handles());
  read(scope);
}

void Call::ReadOrBuildSession(const std::string& name, uint64_t generation, google::protobuf::Message& response,
                              core::FunctionRef<void(core::Scope&)> read) const {
  bool must_build = false;
  ReadSession(name, generation, [&](core::Scope& scope) {
    try {
      read(scope);
    } catch (const core::Error&) {
      must_build = scope.refused_to_build() && may_write();
      if (!must_build) throw;
    }
  });
  if (!must_build) return;
  response.Clear();
  WriteSession(*AcquireToWrite(name), {generation}, response, [&](core::Scope& scope, core::Editor&) { read(scope); });
}

void Call::WriteStep(const std::string& name, uint64_t generation, const std::string& request_id, int64_t number,
                     google::protobuf::Message& response,
                     core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const {
  core::Session::WriteRequest request{generation};
  const std::string step_id = fmt::format("{}/{}", request_id, number);
  if (!request_id.empty()) {
    request.request_id = step_id;
    request.step = {request_id + '/', number};
  }
  WriteSession(*AcquireToWrite(name), std::move(request), response, edit);
}

void Call::WriteSession(core::Session& session, core::Session::WriteRequest request,
                        google::protobuf::Message& response,
                        core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const {
  request.receipt = [&] { return ReceiptFor(response); };
  const std::optional<core::Receipt> earlier = session.Write(request, cancellation_, [&](core::Editor& editor) {
    core::ModelScope scope(editor, session.engine(), session.ResourcesFor(cancellation_));
    scope.UseHandles(session.handles());
    edit(scope, editor);
    exchange_.Reserve(response);
  });
  if (earlier) Replay(*earlier, request.request_id, response);
}

}  // namespace tensord::server
