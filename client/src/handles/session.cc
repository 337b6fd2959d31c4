// A session's lifetime, and its calls of SessionService.

#include "tensord/session.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "client/src/graph/session_call.h"

namespace tensord {
namespace {

template <class Response>
Config ConfigIn(const Response& response) {
  return {.floatx = ParseDType(response.floatx()),
          .epsilon = response.epsilon(),
          .image_data_format = response.image_data_format(),
          .backend = response.backend()};
}

}  // namespace

Session::Session(std::shared_ptr<const internal::RemoteSession> remote) : remote_(std::move(remote)) {}

// Only ownership moves: `other` stays attached to the session.
Session::Session(Session&& other) noexcept { *this = std::move(other); }

Session& Session::operator=(Session&& other) noexcept {
  const bool owned = other.owned_.exchange(false);
  // `session = session.WithTimeout(...)` keeps its session.
  if (remote_ != other.remote_) DeleteIfOwned();
  remote_ = other.remote_;
  timeout_ = other.timeout_;
  if (owned) owned_ = true;
  return *this;
}

Session::~Session() { DeleteIfOwned(); }

void Session::DeleteIfOwned() noexcept {
  if (!owned_.exchange(false)) return;
  try {
    WithTimeout(std::min(remote_->transport->timeout(), internal::kLongestCleanUp)).Delete();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no one to tell.
  }
}

const std::string& Session::name() const { return remote_->name; }

Session Session::WithTimeout(Timeout timeout) const {
  Session limited(remote_);
  limited.timeout_ = timeout;
  return limited;
}

SessionDescription Session::Describe() const {
  const auto response = Call<v1::DescribeSessionRequest>(*this).Send<v1::DescribeSessionResponse>();
  return {.info = internal::Decode(response.session()),
          .floatx = ParseDType(response.floatx()),
          .epsilon = response.epsilon(),
          .image_data_format = response.image_data_format(),
          .tensors = internal::DecodeAll(response.tensors()),
          .functions = {response.functions().begin(), response.functions().end()},
          .objects = {response.objects().begin(), response.objects().end()}};
}

void Session::Clear() const { Call<v1::ClearSessionRequest>(*this).Send<v1::ClearSessionResponse>(); }

void Session::Delete() {
  Call<v1::DeleteSessionRequest>(*this).Send<v1::DeleteSessionResponse>();
  Detach();
}

std::int64_t Session::GetUid(std::string_view prefix) const {
  Call<v1::GetUidRequest> call(*this);
  call->set_prefix(std::string(prefix));
  return call.Send<v1::GetUidResponse>().uid();
}

void Session::ResetUids() const { Call<v1::ResetUidsRequest>(*this).Send<v1::ResetUidsResponse>(); }

Config Session::GetConfig() const { return ConfigIn(Call<v1::GetConfigRequest>(*this).Send<v1::GetConfigResponse>()); }

Config Session::UpdateConfig(const ConfigUpdate& update) const {
  Call<v1::UpdateConfigRequest> call(*this);
  if (update.floatx) call->set_floatx(std::string(ToString(*update.floatx)));
  if (update.epsilon) call->set_epsilon(*update.epsilon);
  if (update.image_data_format) call->set_image_data_format(*update.image_data_format);
  return ConfigIn(call.Send<v1::UpdateConfigResponse>());
}

}  // namespace tensord
