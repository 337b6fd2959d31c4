#include "server/grpc/grpc_exchange.h"

#include <google/protobuf/message.h>

#include <memory>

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
  Watchdog::Watch& watch = call_.watch;
  meter_.ReleaseRequest();
  if (converses()) watch.Restart();
  grpc::ByteBuffer bytes;
  if (!Await(converses() ? Activity::kIdle : Activity::kTransferring, [&] { return call_.stream.Read(&bytes); })) {
    // A read ends the same way whether the client has finished or vanished.
    if (call_.context.IsCancelled()) FailClientGone();
    return false;
  }
  if (converses()) {
    watch.Restart();
    if (watch.stopping()) watch.Fail();
  }
  if (rpc_.client_streams) check_caller_();
  meter_.Parse(bytes, request);
  return true;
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

bool GrpcExchange::Await(Activity activity, core::FunctionRef<bool()> transfer) const {
  Watchdog::Watch& watch = call_.watch;
  if (watch.overdue()) watch.Fail();
  watch.Switch(activity);
  const bool transferred = transfer();
  if (!watch.Switch(Activity::kWorking)) watch.Fail();
  return transferred;
}

}  // namespace tensord::server
