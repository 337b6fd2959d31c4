#include "server/grpc/call_metadata.h"

#include <grpcpp/server_context.h>

#include <algorithm>

#include "common/ascii.h"
#include "core/base/error.h"
#include "core/base/random_bits.h"

namespace tensord::server {
namespace {

constexpr std::size_t kLongestId = 128;

std::string_view ValueOf(const grpc::ServerContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

// W3C Trace Context: a version, a trace id, a parent id and flags. Versions after 00 may append more.
bool IsTraceparent(std::string_view text) {
  constexpr std::string_view kForm = "vv-tttttttttttttttttttttttttttttttt-pppppppppppppppp-ff";
  const auto fits = [](char c, char form) {
    return form == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  if (!IsPrintableWord(text, kLongestId) || !std::ranges::equal(text.substr(0, kForm.size()), kForm, fits)) {
    return false;
  }
  const auto is_zero = [&](char part) { return text[text.find_first_not_of('0', kForm.find(part))] == '-'; };
  const bool ends_well = text.size() == kForm.size() || (!is_zero('v') && text[kForm.size()] == '-');
  return ends_well && !text.starts_with("ff") && !is_zero('t') && !is_zero('p');
}

}  // namespace

std::string RequestIdOf(const grpc::ServerContext& context) {
  const std::string_view given = ValueOf(context, kRequestIdKey);
  return IsPrintableWord(given, kLongestId) ? std::string(given) : fmt::format("{:016x}", core::RandomBits());
}

std::string_view TraceparentOf(const grpc::ServerContext& context) {
  const std::string_view given = ValueOf(context, "traceparent");
  return IsTraceparent(given) ? given : std::string_view();
}

std::string_view SessionOf(const grpc::ServerContext& context) { return ValueOf(context, "tensord-session"); }

bool AsksToReadAhead(const grpc::ServerContext& context) { return ValueOf(context, "tensord-read-ahead") == "true"; }

Caller ActingCaller(Caller caller, const grpc::ServerContext& context) {
  const std::string_view named = ValueOf(context, "tensord-tenant");
  if (named.empty() || named == SpellTenant(caller.tenant)) return caller;
  if (caller.role != Role::kAdmin) {
    throw core::Error(core::Code::kPermissionDenied,
                      "only an admin may act as another tenant; leave out the metadata tensord-tenant");
  }
  caller.tenant = ParseTenant(named);
  return caller;
}

}  // namespace tensord::server
