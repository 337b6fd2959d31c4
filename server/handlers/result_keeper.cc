#include "server/handlers/result_keeper.h"

#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::server {

void ResultKeeper::Open(const Call& call, const std::string& session, const v1::Keep& keep) {
  session_ = call.Acquire(session);
  holder_ = session_->handles().FindHolder(keep.holder());
  if (!holder_) {
    throw core::NotFound(
        "this server has no holder {} in this session; keep its Hold stream open, and route both calls to one replica "
        "by their metadata tensord-session",
        core::Quoted(keep.holder()));
  }
  inline_bytes_ = keep.inline_bytes();
  for (const std::string& handle : keep.release()) holder_->Release(handle);
}

bool ResultKeeper::Keep(const core::AnyTensor& value, core::MemoryBudget& memory, v1::Tensor& message) {
  if (!keeps() || std::cmp_less_equal(BytesOf(value), inline_bytes_)) return false;
  const auto& [dtype, shape, sparse] = TypeOf(value);
  message.set_dtype(ToString(dtype));
  for (const core::Dim size : shape) message.add_shape(size.value());
  message.set_sparse(sparse);
  message.set_handle(kept_.emplace_back(session_->handles().Add(value, memory))->handle);
  return true;
}

void ResultKeeper::Commit() {
  for (core::Handles::Owner& value : std::exchange(kept_, {})) holder_->Adopt(std::move(value));
}

}  // namespace tensord::server
