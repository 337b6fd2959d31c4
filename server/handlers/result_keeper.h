#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/session/handles.h"
#include "core/session/session.h"
#include "server/handlers/call.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::server {

// Carries out a request's `keep`, if it has one. The holder gets the results only once the call has succeeded.
class ResultKeeper {
 public:
  // Drops what the request releases. Throws core::Error(kNotFound) if there is no such holder.
  ResultKeeper(const Call& call, const auto& request) {
    if (request.has_keep()) Open(call, request.session(), request.keep());
  }

  bool keeps() const { return holder_ != nullptr; }
  // Fills `message` with a handle, or returns false if `value` is to be answered as usual.
  bool Keep(const core::AnyTensor& value, core::MemoryBudget& memory, v1::Tensor& message);
  void Commit();

 private:
  void Open(const Call& call, const std::string& session, const v1::Keep& keep);

  std::shared_ptr<core::Session> session_;
  std::shared_ptr<core::Handles::Holder> holder_;
  uint64_t inline_bytes_ = 0;
  std::vector<core::Handles::Owner> kept_;
};

}  // namespace tensord::server
