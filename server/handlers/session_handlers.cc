#include "server/handlers/session_handlers.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "server/handlers/call.h"
#include "server/handlers/paging.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::Editor;
using core::Scope;

std::optional<core::Duration> DecodeTimeout(const google::protobuf::Duration& message) {
  using std::chrono::seconds;
  constexpr seconds kLongest = std::chrono::years(100);
  if (message.seconds() < 0 || message.nanos() < 0) {
    throw core::InvalidArgument("idle_timeout is negative; use 0 for none");
  }
  const core::Duration timeout =
      std::min(seconds(message.seconds()), kLongest) + std::chrono::nanoseconds(message.nanos());
  return timeout == core::Duration::zero() ? std::nullopt : std::optional(timeout);
}

void EncodeSession(const core::SessionInfo& session, v1::SessionInfo& info) {
  info.set_name(session.key.name);
  info.set_ephemeral(session.options.ephemeral);
  if (const std::optional<core::Duration> timeout = session.options.idle_timeout) {
    const auto whole = std::chrono::floor<std::chrono::seconds>(*timeout);
    info.mutable_idle_timeout()->set_seconds(whole.count());
    info.mutable_idle_timeout()->set_nanos(static_cast<int32_t>(std::chrono::nanoseconds(*timeout - whole).count()));
  }
  const core::Summary& summary = session.summary;
  info.set_generation(summary.generation);
  info.set_name_count(summary.names);
  info.set_variable_count(summary.variables);
  info.set_variable_bytes(summary.variable_bytes);
  info.set_file_count(summary.files);
  info.set_file_bytes(summary.file_bytes);
}

void EncodeSettings(const core::Settings& settings, auto& response) {
  response.set_floatx(ToString(settings.floatx));
  response.set_epsilon(settings.epsilon);
  response.set_image_data_format(std::string(Name(settings.image_data_format)));
}

void EncodeConfig(const core::Settings& settings, auto& response) {
  EncodeSettings(settings, response);
  response.set_backend("tensord");
}

}  // namespace

void CreateSession(const Call& call, const v1::CreateSessionRequest& request, v1::CreateSessionResponse& response) {
  const core::SessionOptions options{request.ephemeral(), DecodeTimeout(request.idle_timeout())};
  const core::SessionInfo session =
      call.ChangeSessions().Create(call.KeyOf(request.session()), options, request.request_id(), call.cancellation());
  response.set_session(session.key.name);
  response.set_generation(session.summary.generation);
}

void DeleteSession(const Call& call, const v1::DeleteSessionRequest& request, v1::DeleteSessionResponse& /*response*/) {
  call.ChangeSessions().Delete(call.KeyOf(request.session()), request.generation(), request.request_id(),
                               call.cancellation());
}

void ListSessions(const Call& call, const v1::ListSessionsRequest& request, v1::ListSessionsResponse& response) {
  constexpr int64_t kDefaultPage = 100;
  const int64_t page_size = PageSize(request.page_size(), kDefaultPage);
  for (const core::SessionInfo& session : call.ListSessions(request.page_token(), page_size + 1)) {
    if (response.sessions_size() == page_size) {
      response.set_next_page_token(response.sessions().rbegin()->name());
    } else {
      EncodeSession(session, *response.add_sessions());
    }
  }
}

void DescribeSession(const Call& call, const v1::DescribeSessionRequest& request,
                     v1::DescribeSessionResponse& response) {
  int64_t room = PageSize(request.page_size(), kLargestPage);
  const auto session = call.Acquire(request.session());
  const auto state = session->Read(request.generation(), call.cancellation());
  EncodeSession(session->InfoOf(*state), *response.mutable_session());
  EncodeSettings(state->settings, response);
  if (request.with_memory()) response.set_memory_bytes(session->ResourcesFor(call.cancellation()).memory.used());
  std::string_view last;
  state->names.VisitAfter(request.page_token(), [&](const std::string& name, const core::Binding& binding) {
    if (room-- == 0) {
      response.set_next_page_token(std::string(last));
      return false;
    }
    if (const auto* tensor = binding.value.get<core::Symbol>()) {
      EncodeInfo(name, *tensor, state->generation, *response.add_tensors());
    }
    if (binding.function) response.add_functions(name);
    if (binding.value.is<core::ObjectRef>()) response.add_objects(name);
    last = name;
    return true;
  });
}

void ClearSession(const Call& call, const v1::ClearSessionRequest& request, v1::ClearSessionResponse& response) {
  const auto clear = [&] {
    call.Clear(request, response, [&](Scope&, Editor& editor) {
      editor.Clear();
      response.set_generation(editor.state().generation);
    });
    return response.generation();
  };
  response.set_generation(
      call.ChangeSessions().Clear(call.KeyOf(request.session()), request.request_id(), call.cancellation(), clear));
}

void GetUid(const Call& call, const v1::GetUidRequest& request, v1::GetUidResponse& response) {
  call.Write(request, response, [&](Scope&, Editor& editor) { response.set_uid(editor.NextUid(request.prefix())); });
}

void ResetUids(const Call& call, const v1::ResetUidsRequest& request, v1::ResetUidsResponse& response) {
  call.Write(request, response, [](Scope&, Editor& editor) { editor.ResetUids(); });
}

void GetConfig(const Call& call, const v1::GetConfigRequest& request, v1::GetConfigResponse& response) {
  call.Read(request, [&](Scope& scope) { EncodeConfig(scope.state().settings, response); });
}

void UpdateConfig(const Call& call, const v1::UpdateConfigRequest& request, v1::UpdateConfigResponse& response) {
  call.Write(request, response, [&](Scope&, Editor& editor) {
    core::Settings& settings = editor.settings();
    if (request.has_floatx()) settings.floatx = core::ParseFloatx(request.floatx());
    if (request.has_epsilon()) settings.epsilon = request.epsilon();
    if (request.has_image_data_format()) {
      settings.image_data_format = core::ParseDataFormat(request.image_data_format());
    }
    EncodeConfig(settings, response);
  });
}

}  // namespace tensord::server
