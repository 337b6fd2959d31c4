#include "server/handlers/result_keeper.h"

#include <cstddef>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::server {

void ResultKeeper::Open(const Call& call, const std::string& session) {
  session_ = call.Acquire(session);
  const auto holder = FindHolder();
  for (const std::string& handle : keep_.release()) holder->Release(handle);
  constexpr size_t kLongestGroup = 32;
  if (keep_.group().size() > kLongestGroup || keep_.group().find('/') != std::string::npos) {
    throw core::InvalidArgument("the group {} is not valid; use at most {} bytes, and no '/'",
                                core::Quoted(keep_.group()), kLongestGroup);
  }
}

ResultKeeper::~ResultKeeper() {
  if (uncommitted_.empty()) return;
  if (const auto holder = session_->handles().FindHolder(keep_.holder())) {
    for (const std::string& handle : uncommitted_) holder->Release(handle);
  }
}

std::shared_ptr<core::Handles::Holder> ResultKeeper::FindHolder() const {
  if (auto holder = session_->handles().FindHolder(keep_.holder())) return holder;
  throw core::NotFound(
      "this server has no holder {} in this session; keep its Hold stream open, and route both calls to one replica "
      "by their metadata tensord-session",
      core::Quoted(keep_.holder()));
}

void ResultKeeper::DropEarlierAttempt() const { FindHolder()->Release(keep_.group()); }

bool ResultKeeper::Keep(const core::AnyTensor& value, const core::Resources& resources, v1::Tensor& message) {
  if (!keeps() || std::cmp_less_equal(BytesOf(value), keep_.inline_bytes())) return false;
  const auto& [dtype, shape, sparse] = TypeOf(value);
  message.set_dtype(ToString(dtype));
  for (const core::Dim size : shape) message.add_shape(size.value());
  message.set_sparse(sparse);
  core::Handles::Owner kept = session_->handles().Add(value, resources.memory, keep_.group());
  message.set_handle(uncommitted_.emplace_back(kept->handle));
  uncommitted_bytes_ += BytesOf(value);
  FindHolder()->Adopt(std::move(kept));
  resources.cancellation.Check();  // A client that has given up may have released the group already.
  return true;
}

void ResultKeeper::Commit() {
  uncommitted_.clear();
  core::Borrower::NoteHandedOver(std::exchange(uncommitted_bytes_, 0));
}

}  // namespace tensord::server
