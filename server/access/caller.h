#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tensord::server {

// Each role may do all that those before it may.
enum class Role : std::uint8_t { kReadOnly, kReadWrite, kAdmin };

// Who makes a call.
struct Caller {
  std::string tenant;  // Empty for the tenant that is spelled `default`, the only one without authentication.
  Role role = Role::kReadOnly;

  friend bool operator==(const Caller&, const Caller&) = default;
};

// Roles and tenants as files, certificates, metadata and the log spell them. The parsers throw
// Error(kInvalidArgument), whose message does not repeat the text: a token in the wrong place must not be logged.
std::optional<Role> FindRole(std::string_view text);
Role ParseRole(std::string_view text);
std::string ParseTenant(std::string_view text);
std::string_view SpellTenant(std::string_view tenant);

}  // namespace tensord::server
