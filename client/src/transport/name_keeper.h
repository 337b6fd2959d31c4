#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "client/src/transport/transport.h"

namespace tensord::internal {

// Tells a server which names of a session this process holds. For as long as there are any, it has a thread and a Hold
// stream, which it opens again if it breaks. Any thread may call any method.
class NameKeeper {
 public:
  // The first two arguments must be the same in every call.
  void Add(const std::shared_ptr<const Transport>& transport, const std::string& session, const std::string& name);
  void Remove(const std::string& name);

 private:
  void Run(const Transport& transport, const std::string& session, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::set<std::string> names_;
  std::uint64_t additions_ = 0;
  std::jthread thread_;
};

}  // namespace tensord::internal
