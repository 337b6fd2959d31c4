#include "tensord/function.h"

#include <utility>

#include "client/src/graph/remote_function.h"
#include "client/src/graph/session_call.h"
#include "client/src/transport/stream.h"
#include "tensord/object.h"

namespace tensord {

using internal::SessionCall;

Function::Function(std::shared_ptr<const internal::RemoteFunction> remote) : remote_(std::move(remote)) {}

Function::Function(const Object& object) {
  SessionCall<v1::DescribeFunctionRequest> call(*TermOf(object)->session);
  call->set_name(call.NameOf(object, "called"));
  remote_ = std::make_shared<internal::RemoteFunction>(
      internal::RemoteFunction{TermOf(object), internal::Decode(call.Send<v1::DescribeFunctionResponse>().function())});
}

const FunctionInfo& Function::info() const { return remote_->info; }

Function Function::WithTimeout(Timeout timeout) const {
  Function limited = *this;
  limited.timeout_ = timeout;
  return limited;
}

std::vector<Array> Function::Call(const std::vector<Array>& args, const Feeds& kwargs,
                                  const RequestOptions& options) const {
  return CallOn(nullptr, args, kwargs, options);
}

std::vector<Array> Function::CallOn(std::unique_ptr<internal::Stream>* stream, const std::vector<Array>& args,
                                    const Feeds& kwargs, const RequestOptions& options) const {
  SessionCall<v1::CallRequest> call(*remote_->name->session, timeout_);
  call->set_function(call.NameOf(Tensor(remote_->name), "called"));
  call.AddArguments(args, kwargs);
  call->set_request_id(options.request_id);
  call->set_raw(true);
  const internal::CallRoute route{
      .has_updates = !info().updates.empty(), .is_model = remote_->is_model, .stream = stream};
  return internal::DecodeAll(*call.Send<v1::CallResponse>(route).mutable_values());
}

CallStream Function::OpenStream() const { return CallStream(*this); }

Tensor Function::Apply(const std::vector<Argument>& args, const std::vector<Keyword>& kwargs) const {
  std::vector inputs = remote_->is_model && args.size() > 1 ? std::vector{Argument(args)} : args;
  if (name().ends_with(']')) {  // No op can be a path.
    inputs.insert(inputs.begin(), Tensor(remote_->name));
    return Tensor(internal::MakeCall({.op = "__call__", .is_function = true}, inputs, kwargs));
  }
  return Tensor(internal::MakeCall({.op = name(), .is_function = true}, inputs, kwargs, remote_->name->session,
                                   remote_->name->generation));
}

Explanation Function::Explain(const Feeds& inputs) const {
  SessionCall<v1::ExplainRequest> call(*remote_->name->session, timeout_);
  call->set_function(call.NameOf(Tensor(remote_->name), "explained"));
  call.AddFeeds(inputs);
  return internal::Decode(call.Send<v1::ExplainResponse>());
}

void Function::Release() const {
  SessionCall<v1::ReleaseRequest> call(*remote_->name->session, timeout_);
  call->add_names(call.NameOf(Tensor(remote_->name), "released"));
  call.Send<v1::ReleaseResponse>();
}

CallStream::CallStream(Function function) : function_(std::move(function)) {}

// NOLINTNEXTLINE(performance-move-constructor-init): `other` keeps its function, and so stays usable.
CallStream::CallStream(CallStream&& other) noexcept : function_(other.function_), stream_(std::move(other.stream_)) {}

CallStream& CallStream::operator=(CallStream&& other) noexcept {
  function_ = other.function_;
  stream_ = std::move(other.stream_);
  return *this;
}

// Every call has had its answer. Closing in good order only keeps the server from counting the stream as cancelled.
CallStream::~CallStream() {
  if (stream_) stream_->CloseQuietly(internal::kLongestCleanUp);
}

std::vector<Array> CallStream::Call(const std::vector<Array>& args, const Feeds& kwargs,
                                    const RequestOptions& options) {
  return function_.CallOn(&stream_, args, kwargs, options);
}

}  // namespace tensord
