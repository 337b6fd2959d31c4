#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/resources.h"
#include "core/session/handles.h"
#include "core/session/session.h"
#include "server/handlers/call.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::server {

// Carries out a request's `keep`, if it has one. The holder has each result before anyone can learn of its handle, and
// loses it again unless the call gets as far as Commit.
class ResultKeeper {
 public:
  // Borrows `request`, and drops what it releases. Throws core::Error(kNotFound) if there is no such holder.
  ResultKeeper(const Call& call, const auto& request) : keep_(request.keep()) {
    if (request.has_keep()) Open(call, request.session());
  }
  ResultKeeper(const ResultKeeper&) = delete;
  ResultKeeper& operator=(const ResultKeeper&) = delete;
  ~ResultKeeper();

  bool keeps() const { return session_ != nullptr; }
  // For a call that is about to compute, unlike one that is answered from a receipt.
  void DropEarlierAttempt() const;
  // Fills `message` with a handle, or returns false if `value` is to be answered as usual.
  bool Keep(const core::AnyTensor& value, const core::Resources& resources, v1::Tensor& message);
  void Commit();

 private:
  void Open(const Call& call, const std::string& session);
  // Looked up for each use, so that a long call does not keep the values of a stream that has ended.
  std::shared_ptr<core::Handles::Holder> FindHolder() const;

  const v1::Keep& keep_;
  std::shared_ptr<core::Session> session_;
  std::vector<std::string> uncommitted_;  // Handles.
  int64_t uncommitted_bytes_ = 0;
};

}  // namespace tensord::server
