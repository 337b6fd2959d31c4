#include "server/access/caller.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/base/error.h"

namespace tensord::server {
namespace {

constexpr auto kRoleNames = std::to_array<std::string_view>({"read-only", "read-write", "admin"});
constexpr std::string_view kDefaultTenant = "default";
constexpr std::size_t kLongestTenant = 64;  // As long as a certificate's common name may be.

bool FitsInTenant(unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; }

}  // namespace

std::optional<Role> FindRole(std::string_view text) {
  const auto* found = std::ranges::find(kRoleNames, text);
  if (found == kRoleNames.end()) return std::nullopt;
  return static_cast<Role>(found - kRoleNames.begin());
}

Role ParseRole(std::string_view text) {
  if (const auto role = FindRole(text)) return *role;
  throw core::InvalidArgument("a role is read-only, read-write or admin");
}

std::string ParseTenant(std::string_view text) {
  if (text.empty() || text.size() > kLongestTenant || !std::ranges::all_of(text, FitsInTenant)) {
    throw core::InvalidArgument("a tenant's name is 1 to {} letters, digits, dots, hyphens and underscores",
                                kLongestTenant);
  }
  return std::string(text == kDefaultTenant ? "" : text);
}

std::string_view SpellTenant(std::string_view tenant) { return tenant.empty() ? kDefaultTenant : tenant; }

}  // namespace tensord::server
