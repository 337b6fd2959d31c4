#pragma once

#include <memory>
#include <string>

#include "client/src/transport/transport.h"

namespace tensord::internal {

// A call of a streaming RPC, for one thread at a time. The timeout limits each wait, not the whole call. A method that
// finds the call failed throws an Error with its status, after which only the destructor may be used.
class Stream {
 public:
  // Starts the RPC whose messages have the types of `request` and `response`.
  Stream(const Transport& transport, const google::protobuf::Message& request,
         const google::protobuf::Message& response, const CallOptions& options);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  // Cancels the call unless it has ended.
  ~Stream();

  void Write(const google::protobuf::Message& request);
  void WriteLast(const google::protobuf::Message& request) {
    Write(request);
    CloseWrites();
  }
  void CloseWrites();
  // False once the call has ended well.
  bool Read(google::protobuf::Message& response);
  // For a response that must come.
  void ReadAnswer(google::protobuf::Message& response);
  // Waits for the end of a call whose responses have all been read.
  void Finish();
  // For a two-way stream that has had all its answers, in place of cancelling it. It waits no longer than `timeout`.
  void CloseQuietly(Timeout timeout) noexcept;
  // Makes the call fail. Any thread may do this.
  void Cancel() const;
  void set_timeout(Timeout timeout) { timeout_ = timeout; }

 private:
  struct Rpc;

  // Waits for the one operation in progress, and returns whether it succeeded.
  bool Await();
  [[noreturn]] void FailEndedEarly() const;

  std::string address_;
  Timeout timeout_;
  std::shared_ptr<const Access> access_;
  std::unique_ptr<Rpc> rpc_;
  bool timed_out_ = false;
  bool finished_ = false;
};

}  // namespace tensord::internal
