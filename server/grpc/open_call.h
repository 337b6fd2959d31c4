#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <mutex>

#include "server/grpc/framing.h"
#include "server/grpc/watchdog.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace tensord::server {

// A call that anyone may make. It does not pass through the gate, so it holds no thread and takes only tiny requests.
// It deletes itself once it has ended.
class OpenCall : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  // Borrows both.
  OpenCall(grpc::CallbackServerContext& context, Watchdog& watchdog);

  // Ends it at once, even if its client reads nothing.
  void Abort(const grpc::Status& status) const;

 protected:
  // One of these follows each Receive, unless the request is refused, which ends the call.
  virtual void OnRequest() = 0;
  virtual void OnNoRequest();

  // Any thread may call these three, and once the call has been ended they do nothing.
  // Borrows `request`, and fills it.
  void Receive(google::protobuf::Message& request);
  // OnWriteDone follows, and only then may the next be sent.
  void Send(const google::protobuf::Message& response);
  void End(const grpc::Status& status);

  Watchdog::Watch& watch() { return watch_; }

 private:
  void OnReadDone(bool ok) final;
  void OnCancel() final { End(grpc::Status::CANCELLED); }
  void OnDone() final { delete this; }

  grpc_call* call_;
  Watchdog::Watch watch_;
  Framing framing_;
  google::protobuf::Message* request_ = nullptr;
  grpc::ByteBuffer received_;
  grpc::ByteBuffer sent_;
  std::mutex mutex_;
  bool ended_ = false;
};

}  // namespace tensord::server
