#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/clock.h"

namespace tensord::core {

// The session that an empty name means. Each tenant always has one.
inline constexpr std::string_view kDefaultSession = "default";

// Each tenant has names of its own. A server without authentication has one tenant, whose name is empty.
struct SessionKey {
  std::string tenant;
  std::string name;

  std::strong_ordering operator<=>(const SessionKey&) const = default;
};

struct SessionOptions {
  bool ephemeral = false;
  std::optional<Duration> idle_timeout;
};

// What a tenant's limits count.
struct Holdings {
  int64_t sessions = 0;
  int64_t names = 0;
  int64_t bytes = 0;

  bool operator==(const Holdings&) const = default;
  Holdings operator+(const Holdings& b) const { return {sessions + b.sessions, names + b.names, bytes + b.bytes}; }
  Holdings operator-(const Holdings& b) const { return {sessions - b.sessions, names - b.names, bytes - b.bytes}; }
};

// What a version of a session holds, in figures.
struct Summary {
  uint64_t generation = 0;
  int64_t names = 0;
  int64_t variables = 0;
  int64_t variable_bytes = 0;
  int64_t files = 0;
  int64_t file_bytes = 0;
  int64_t stored_bytes = 0;  // Of everything: values and files exactly, and the rest by estimate.

  Holdings holdings() const { return {1, names, stored_bytes}; }
  bool operator==(const Summary&) const = default;
};

// A request that makes, clears or deletes a session. Its id goes by the session's name, and so outlasts the session.
struct LifecycleRequest {
  enum class Kind : char { kCreate = 'c', kClear = 'l', kDelete = 'd' };  // Stores hold these.

  // Differs for any two requests.
  std::string Spelling() const {
    return std::to_string(key.tenant.size()) + static_cast<char>(kind) + key.tenant + key.name + '/' + id;
  }

  Kind kind;
  SessionKey key;
  std::string id;
};

// What can be said of a session without loading it.
struct SessionInfo {
  SessionKey key;
  SessionOptions options;
  std::string request_id;  // Of the request that created it.
  Summary summary;
};

}  // namespace tensord::core
