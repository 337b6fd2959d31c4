#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace tensord::server {

struct PlaceLimits {
  int server = 0;
  int tenant = 0;
};

// A bounded number of places, of which one tenant may take only so many. Any thread may use it.
class Admission {
  using Counts = std::map<std::string, int>;

 public:
  // Streams have places of their own, since they keep them while they wait for their clients.
  enum class Kind : std::uint8_t { kCalls, kStreams };

  // Held for as long as a call is in the server, running or queued.
  class Place {
   public:
    // Never waits: throws a Refusal with a retry hint if there is no room.
    Place(Admission& admission, const std::string& tenant);
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

   private:
    Admission& admission_;
    Counts::iterator tenant_;
  };

  Admission(Kind kind, PlaceLimits limits) : kind_(kind), limits_(limits) {}

  int taken() const;

 private:
  const Kind kind_;
  const PlaceLimits limits_;
  mutable std::mutex mutex_;
  int taken_ = 0;
  Counts by_tenant_;  // Of the tenants that hold a place.
};

}  // namespace tensord::server
