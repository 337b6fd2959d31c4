#include "client/src/transport.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/channel_arguments.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <thread>

#include "client/src/refuse.h"

namespace tensord::internal {
namespace {

using google::protobuf::Message;
using Stub = grpc::TemplatedGenericStub<Message, Message>;

constexpr std::size_t kLongestSessionName = 128;
constexpr Timeout kLongestTimeout = std::chrono::years(100);  // Much more would overflow the clock.
constexpr int kKeepaliveMs = 30'000;                          // A server accepts a ping every 10 s.
// While gRPC waits to reconnect, calls fail without trying. Its own wait grows from 1 s to 2 minutes.
constexpr int kFirstReconnectMs = 100;
constexpr int kLongestReconnectMs = 500;

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address, const Access& access) {
  if (address.empty()) Refuse("the server's address is empty; give HOST:PORT");
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // Or all clients of an address would share one socket.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);  // A long call is silent.
  return access.OpenChannel(address, arguments);
}

// Such as "/tensord.v1.TensorService/Eval".
std::string PathOfMethod(const Message& request, const Message& response) {
  const google::protobuf::FileDescriptor& file = *request.GetDescriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    const google::protobuf::ServiceDescriptor& service = *file.service(s);
    for (int m = 0; m < service.method_count(); ++m) {
      const google::protobuf::MethodDescriptor& method = *service.method(m);
      if (method.input_type() == request.GetDescriptor() && method.output_type() == response.GetDescriptor()) {
        return fmt::format("/{}/{}", service.full_name(), method.name());
      }
    }
  }
  throw std::logic_error(fmt::format("no RPC turns {} into {}", request.GetTypeName(), response.GetTypeName()));
}

// gRPC aborts on metadata that is not printable. No session has such a name, and the server will say so.
bool FitsInMetadata(std::string_view session) {
  return !session.empty() && session.size() <= kLongestSessionName &&
         std::ranges::all_of(session, [](char c) { return c > ' ' && c <= '~'; });
}

// The failures that gRPC itself reports do not say what to do.
std::string Explain(const grpc::Status& status, std::string_view address, Timeout timeout, const Access& access) {
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    if (const std::string_view advice = access.AdviceOn(status.error_message()); !advice.empty()) {
      return fmt::format("no connection to {}: {} ({})", address, advice, status.error_message());
    }
    return fmt::format("no tensord is serving at {}; check the address and that it is running ({})", address,
                       status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED && timeout <= kLongestTimeout) {
    return fmt::format("{} did not answer within {} ms; raise the timeout or ask for less ({})", address,
                       timeout.count(), status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED && status.error_message().empty()) {
    return fmt::format("the server at {} lacks this call; check that it is a tensord as new as this client", address);
  }
  return status.error_message();
}

// A proxy that loses its server resets the stream, as does a server whose buffers are full. gRPC reports that under
// other codes than UNAVAILABLE.
bool IsBrokenStream(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  if (code != grpc::INTERNAL && code != grpc::UNKNOWN && code != grpc::CANCELLED && code != grpc::RESOURCE_EXHAUSTED) {
    return false;
  }
  const std::string message = status.error_message();
  // So gRPC answers a call that reaches a server just as it stops.
  if (code == grpc::CANCELLED && message == "CANCELLED") return true;
  return message.starts_with("Received RST_STREAM") || message.starts_with("Stream removed");
}

std::optional<Timeout> RetryHintOf(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find("grpc-retry-pushback-ms");
  if (found == trailers.end()) return std::nullopt;
  unsigned milliseconds = 0;
  const auto [end, error] = std::from_chars(found->second.begin(), found->second.end(), milliseconds);
  if (error != std::errc() || end != found->second.end()) return std::nullopt;
  return Timeout(milliseconds);
}

void Check(const grpc::Status& status, const grpc::ClientContext& context, std::string_view address, Timeout timeout,
           const Access& access) {
  if (status.ok()) return;
  if (IsBrokenStream(status)) {
    throw Outage(fmt::format("the connection to {} broke during the call ({})", address, status.error_message()), {});
  }
  // A server whose store is away has explained that itself.
  const bool explained =
      status.error_code() == grpc::UNAVAILABLE && context.GetServerTrailingMetadata().contains("x-request-id");
  const std::string message = explained ? status.error_message() : Explain(status, address, timeout, access);
  const Setback setback{RetryHintOf(context)};
  if (status.error_code() == grpc::UNAVAILABLE) throw Outage(message, setback);
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED && setback.retry_after) throw Overload(message, setback);
  ThrowError(static_cast<StatusCode>(status.error_code()), message);
}

void CheckSize(const Message& request) {
  if (const std::size_t size = request.ByteSizeLong(); size > kLargestMessage) {
    throw ResourceExhaustedError(fmt::format("a request holds less than 2 GiB, not {} bytes; send less at once", size));
  }
}

Timeout TimeoutOf(const CallOptions& options, const Transport& transport) {
  return std::max(options.timeout.value_or(transport.timeout()), Timeout::zero());
}

// gRPC takes the clock's last moment for no deadline.
std::chrono::system_clock::time_point DeadlineAfter(Timeout timeout) {
  using Clock = std::chrono::system_clock;
  return timeout <= kLongestTimeout ? Clock::now() + timeout : Clock::time_point::max();
}

void Route(grpc::ClientContext& context, std::string_view session) {
  if (FitsInMetadata(session)) context.AddMetadata("tensord-session", std::string(session));
}

}  // namespace

Transport::Transport(std::string_view address, const ClientOptions& options)
    : address_(address),
      timeout_(options.timeout),
      retry_(Checked(options.retry)),
      access_(std::make_shared<Access>(options.credentials, address)),
      channel_(OpenChannel(address_, *access_)) {}

void Transport::Exchange(const Message& request, Message& response, Effect effect, const CallOptions& options,
                         std::optional<StatusCode> means_done) const {
  CheckSize(request);
  const Timeout timeout = TimeoutOf(options, *this);
  const auto deadline = DeadlineAfter(timeout);
  Backoff backoff(retry_, effect, timeout);
  RetryUntil(deadline, backoff, [&] {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    Route(context, options.session);
    access_->Sign(context);

    // With a queue of its own, the call runs on this thread, as a blocking stub's does.
    grpc::CompletionQueue queue;
    grpc::Status status;
    const auto call = Stub(channel_).PrepareUnaryCall(&context, PathOfMethod(request, response), request, &queue);
    call->StartCall();
    call->Finish(&response, &status, &status);
    void* tag = nullptr;
    bool finished = false;
    queue.Next(&tag, &finished);
    if (backoff.in_doubt() && means_done == static_cast<StatusCode>(status.error_code())) return;
    Check(status, context, address_, timeout, *access_);
  });
}

void Transport::Retry(Effect effect, const CallOptions& options, const std::function<void()>& attempt) const {
  Resume(effect, options, [&](const std::function<void()>& /*advanced*/) { attempt(); });
}

void Transport::Resume(Effect effect, const CallOptions& options,
                       const std::function<void(const std::function<void()>&)>& attempt) const {
  const Backoff fresh(retry_, effect, TimeoutOf(options, *this));
  Backoff backoff = fresh;
  RetryUntil(DeadlineAfter(kNoTimeout), backoff, [&] { attempt([&] { backoff = fresh; }); });
}

void Transport::RetryUntil(std::chrono::system_clock::time_point deadline, Backoff& backoff,
                           const std::function<void()>& attempt) const {
  // Returns once it is time for another attempt, or false at once if there will be none.
  const auto wait_after = [&](const Setback& setback) {
    const std::optional<Timeout> pause = backoff.PauseAfter(setback);
    if (!pause) return false;
    const auto resume = DeadlineAfter(*pause);
    if (resume >= deadline) return false;
    channel_->WaitForConnected(resume);  // gRPC reconnects only while some thread waits in it.
    std::this_thread::sleep_until(resume);
    return true;
  };
  while (true) {
    try {
      attempt();
      return;
    } catch (const Outage& outage) {
      if (!wait_after(outage)) throw;
    } catch (const Overload& overload) {
      if (wait_after(overload)) continue;
      if (!backoff.in_doubt()) throw;
      // A refusal would promise that nothing changed.
      throw UnavailableError(fmt::format(
          "the connection to {} broke during a write, which may have been applied, and its repeat was refused ({})",
          address_, overload.what()));
    }
  }
}

struct Stream::Rpc {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call;
};

Stream::Stream(const Transport& transport, const Message& request, const Message& response, const CallOptions& options)
    : address_(transport.address()),
      timeout_(TimeoutOf(options, transport)),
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
  Check(timed_out_ ? grpc::Status(grpc::DEADLINE_EXCEEDED, "the stream was cancelled") : status, rpc_->context,
        address_, timeout_, *access_);
}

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
