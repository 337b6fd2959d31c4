#include "client/src/transport/stream.h"

#include <fmt/format.h>
#include <grpcpp/channel.h>

#include <exception>

#include "client/src/transport/call_status.h"
#include "client/src/transport/grpc_call.h"

namespace tensord::internal {

using google::protobuf::Message;

struct Stream::Rpc {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call;
};

Stream::Stream(const Transport& transport, const Message& request, const Message& response, const CallOptions& options)
    : address_(transport.address()),
      timeout_(transport.TimeoutOf(options)),
      access_(transport.access_),
      rpc_(std::make_unique<Rpc>()) {
  Route(rpc_->context, options.session);
  access_->Sign(rpc_->context);
  rpc_->call = Stub(transport.channel_).PrepareCall(&rpc_->context, PathOfMethod(request, response), &rpc_->queue);
  rpc_->call->StartCall(this);
  if (!Await()) Finish();
}

Stream::~Stream() {
  if (finished_) return;
  rpc_->context.TryCancel();
  grpc::Status ignored;
  rpc_->call->Finish(&ignored, this);
  Await();
}

void Stream::Write(const Message& request) {
  CheckSize(request);
  rpc_->call->Write(request, this);
  if (Await()) return;
  Finish();
  FailEndedEarly();
}

// If this fails, the next read learns why.
void Stream::CloseWrites() {
  rpc_->call->WritesDone(this);
  Await();
}

bool Stream::Read(Message& response) {
  rpc_->call->Read(&response, this);
  if (Await()) return true;
  Finish();
  return false;
}

void Stream::ReadAnswer(Message& response) {
  if (!Read(response)) FailEndedEarly();
}

void Stream::Finish() {
  grpc::Status status;
  rpc_->call->Finish(&status, this);
  Await();
  finished_ = true;
  CheckStatus(timed_out_ ? grpc::Status(grpc::DEADLINE_EXCEEDED, "the stream was cancelled") : status, rpc_->context,
              address_, timeout_, *access_);
}

void Stream::CloseQuietly(Timeout timeout) noexcept {
  try {
    timeout_ = timeout;
    CloseWrites();
    Finish();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no one to tell.
  }
}

void Stream::Cancel() const { rpc_->context.TryCancel(); }

bool Stream::Await() {
  void* tag = nullptr;
  bool succeeded = false;
  if (rpc_->queue.AsyncNext(&tag, &succeeded, DeadlineAfter(timeout_)) == grpc::CompletionQueue::TIMEOUT) {
    timed_out_ = true;
    rpc_->context.TryCancel();
    rpc_->queue.Next(&tag, &succeeded);
  }
  return succeeded && !timed_out_;
}

void Stream::FailEndedEarly() const {
  ThrowError(StatusCode::kInternal, fmt::format("{} ended a stream without answering", address_));
}

}  // namespace tensord::internal
