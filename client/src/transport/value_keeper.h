#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "client/src/transport/stream.h"
#include "client/src/transport/transport.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::internal {

// The Hold stream that owns a holder's values, with a thread that keeps it open and has the server drop those that are
// abandoned. Any thread may call any method.
class ValueKeeper {
 public:
  // Opens the stream. The timeout is only for that.
  ValueKeeper(const Transport& transport, const CallOptions& options);

  // For one call, with a group of its own. It releases what is abandoned, so that the call can use that memory.
  v1::Keep NextKeep();
  void Abandon(const std::string& handle_or_group);
  // Until the server has answered, what is abandoned is sent again.
  void NoteReleased(const google::protobuf::RepeatedPtrField<std::string>& released);

 private:
  google::protobuf::RepeatedPtrField<std::string> Abandoned(int most);
  void KeepUp(const std::stop_token& stop);

  std::unique_ptr<Stream> stream_;
  std::string id_;
  std::atomic<std::uint64_t> calls_ = 0;
  std::mutex mutex_;
  std::set<std::string> abandoned_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace tensord::internal
