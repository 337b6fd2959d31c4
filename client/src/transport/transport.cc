#include "client/src/transport/transport.h"

#include <google/protobuf/message.h>
#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

#include <algorithm>
#include <thread>

#include "client/src/base/refuse.h"
#include "client/src/transport/call_status.h"
#include "client/src/transport/grpc_call.h"

namespace tensord::internal {
namespace {

using google::protobuf::Message;

constexpr int kKeepaliveMs = 30'000;  // A server accepts a ping every 10 s.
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

}  // namespace

Transport::Transport(std::string_view address, const ClientOptions& options)
    : address_(address),
      timeout_(options.timeout),
      retry_(Checked(options.retry)),
      access_(std::make_shared<Access>(options.credentials, address)),
      channel_(OpenChannel(address_, *access_)) {}

Timeout Transport::TimeoutOf(const CallOptions& options) const {
  return std::max(options.timeout.value_or(timeout_), Timeout::zero());
}

void Transport::Exchange(const Message& request, Message& response, Effect effect, const CallOptions& options,
                         std::optional<StatusCode> means_done) const {
  CheckSize(request);
  const Timeout timeout = TimeoutOf(options);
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
    CheckStatus(status, context, address_, timeout, *access_);
  });
}

void Transport::Retry(Effect effect, const CallOptions& options, const std::function<void()>& attempt) const {
  Resume(effect, options, [&](const std::function<void()>& /*advanced*/) { attempt(); });
}

void Transport::Resume(Effect effect, const CallOptions& options,
                       const std::function<void(const std::function<void()>&)>& attempt) const {
  const Backoff fresh(retry_, effect, TimeoutOf(options));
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

}  // namespace tensord::internal
