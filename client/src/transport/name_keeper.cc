#include "client/src/transport/name_keeper.h"

#include <chrono>
#include <exception>
#include <optional>
#include <utility>

#include "client/src/transport/stream.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::internal {

void NameKeeper::Add(const std::shared_ptr<const Transport>& transport, const std::string& session,
                     const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) {
    thread_ = std::jthread([this, transport, session](const std::stop_token& stop) { Run(*transport, session, stop); });
  }
  names_.insert(name);
  ++additions_;
  added_.notify_all();
}

void NameKeeper::Remove(const std::string& name) {
  std::jthread ended;  // Stopped and joined outside the lock.
  const std::lock_guard lock(mutex_);
  names_.erase(name);
  if (names_.empty()) ended = std::move(thread_);
}

void NameKeeper::Run(const Transport& transport, const std::string& session, const std::stop_token& stop) {
  constexpr std::chrono::seconds kPeriod{1};
  const CallOptions options{.session = session, .timeout = 2 * kPeriod};
  std::optional<Stream> stream;
  v1::HoldRequest request;
  request.set_session(session);
  for (std::unique_lock lock(mutex_); !stop.stop_requested();) {
    request.mutable_names()->Assign(names_.begin(), names_.end());
    const std::uint64_t told = additions_;
    lock.unlock();
    try {
      if (!stream) {
        transport.Retry(Effect::kNone, options,
                        [&] { stream.emplace(transport, request, v1::HoldResponse(), options); });
      }
      stream->Write(request);
    } catch (const std::exception&) {
      stream.reset();  // There is no one to tell, and the names have a lease that outlasts a few attempts.
    }
    lock.lock();
    added_.wait_for(lock, stop, kPeriod, [&] { return additions_ != told; });
  }
  if (stream) stream->CloseQuietly(kPeriod);
}

}  // namespace tensord::internal
