#include "server/grpc/grpc_exchange.h"

#include <google/protobuf/message.h>

#include <memory>
#include <optional>
#include <utility>

#include "core/base/borrower.h"

namespace tensord::server {
namespace {

using Activity = Watchdog::Activity;

[[noreturn]] void FailClientGone() {
  throw core::Error(core::Code::kCancelled, "the client left in the middle of the call");
}

// Clearing it would keep its memory.
void Free(google::protobuf::Message& message) {
  const std::unique_ptr<google::protobuf::Message> empty(message.New());
  message.GetReflection()->Swap(&message, empty.get());
}

}  // namespace

bool GrpcExchange::Receive(Message& request) {
  meter_.ReleaseRequest();
  const std::optional<Prefix> prefix = AwaitMessage();
  if (!prefix) return false;
  if (rpc_.client_streams) check_caller_();
  call_.reader.BeginWaiting();
  meter_.Expect(prefix->size);

  grpc::ByteBuffer bytes;
  if (!Await(Activity::kTransferring, [&] { return call_.reader.Take(bytes); })) {
    FailIfClientGone();
    throw core::InvalidArgument("the call ended in the middle of a message of {} bytes", prefix->size);
  }
  meter_.Parse(bytes, prefix->compressed, request);
  // After its header, an upload waits for the memory for all that follows.
  const bool is_first = !std::exchange(has_received_, true);
  if (is_first && rpc_.client_streams && !converses()) call_.reader.BeginWaiting();
  return true;
}

std::optional<Prefix> GrpcExchange::AwaitMessage() const {
  Watchdog::Watch& watch = call_.watch;
  std::optional<core::Borrower::Pause> idle;
  if (converses()) {
    idle.emplace();
    watch.Restart();
  }
  std::optional<Prefix> prefix;
  const auto begins = [&] { return (prefix = call_.reader.Next()).has_value(); };
  if (!Await(converses() ? Activity::kIdle : Activity::kTransferring, begins)) {
    FailIfClientGone();
  } else if (converses()) {
    watch.Restart();
    if (watch.stopping()) watch.Fail();
  }
  return prefix;
}

void GrpcExchange::Send(Message&& response) {
  const bool downloads = rpc_.server_streams && !converses();
  if (downloads) {
    check_caller_();
  } else {
    // The request is answered, and perhaps committed, so the answer has a time of its own to leave in.
    meter_.ReleaseRequest();
    call_.watch.Restart();
  }
  const grpc::ByteBuffer bytes = meter_.Serialize(response);
  const bool small = bytes.Length() <= MessageMeter::kFreeBytes;
  if (small && !rpc_.server_streams) {
    call_.stream.WriteLast(bytes, {});  // It leaves in one packet with the status.
    return;
  }
  if (!small) Free(response);
  meter_.ReleaseResponseMessage();
  if (!Await(Activity::kTransferring, [&] { return call_.stream.Write(bytes); })) FailClientGone();
  meter_.ReleaseResponse();
}

// A read ends the same way whether the client has finished or vanished.
void GrpcExchange::FailIfClientGone() const {
  if (call_.reader.broken() || call_.context.IsCancelled()) FailClientGone();
}

bool GrpcExchange::Await(Activity activity, core::FunctionRef<bool()> transfer) const {
  Watchdog::Watch& watch = call_.watch;
  if (watch.overdue()) watch.Fail();
  watch.Switch(activity);
  const bool transferred = transfer();
  if (!watch.Switch(Activity::kWorking)) watch.Fail();
  return transferred;
}

}  // namespace tensord::server
