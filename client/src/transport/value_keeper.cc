#include "client/src/transport/value_keeper.h"

#include <chrono>
#include <condition_variable>
#include <exception>

namespace tensord::internal {

ValueKeeper::ValueKeeper(const Transport& transport, const CallOptions& options) {
  v1::HoldRequest request;
  request.set_session(std::string(options.session));
  request.mutable_upkeep();
  v1::HoldResponse response;
  transport.Retry(Effect::kNone, options, [&] {
    stream_ = std::make_unique<Stream>(transport, request, response, options);
    stream_->Write(request);
    stream_->ReadAnswer(response);
  });
  id_ = response.holder();
  stream_->set_timeout(kNoTimeout);  // A slow answer must not cost the values.
  thread_ = std::jthread([this](const std::stop_token& stop) { KeepUp(stop); });
}

v1::Keep ValueKeeper::NextKeep() {
  constexpr int kMostInCall = 4096;
  v1::Keep keep;
  keep.set_holder(id_);
  keep.set_group(std::to_string(++calls_));
  *keep.mutable_release() = Abandoned(kMostInCall);
  return keep;
}

void ValueKeeper::Abandon(const std::string& handle_or_group) {
  const std::lock_guard lock(mutex_);
  abandoned_.insert(handle_or_group);
}

void ValueKeeper::NoteReleased(const google::protobuf::RepeatedPtrField<std::string>& released) {
  const std::lock_guard lock(mutex_);
  for (const std::string& handle : released) abandoned_.erase(handle);
}

google::protobuf::RepeatedPtrField<std::string> ValueKeeper::Abandoned(int most) {
  google::protobuf::RepeatedPtrField<std::string> handles;
  const std::lock_guard lock(mutex_);
  for (auto next = abandoned_.begin(); next != abandoned_.end() && handles.size() < most;) *handles.Add() = *next++;
  return handles;
}

void ValueKeeper::KeepUp(const std::stop_token& stop) {
  constexpr int kMostInUpkeep = 256;  // A server that is out of memory would refuse more, and so end the stream.
  const auto pause = [&] {
    std::unique_lock lock(mutex_);
    std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
    return !stop.stop_requested();
  };
  v1::HoldRequest request;
  v1::HoldResponse response;
  auto& released = *request.mutable_upkeep()->mutable_release();
  try {
    while (released.size() == kMostInUpkeep || pause()) {
      released = Abandoned(kMostInUpkeep);
      const std::stop_callback interrupt(stop, [this] { stream_->Cancel(); });
      stream_->Write(request);
      stream_->ReadAnswer(response);
      NoteReleased(released);
    }
    stream_->CloseQuietly(kLongestCleanUp);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call will tell of it.
  }
}

}  // namespace tensord::internal
