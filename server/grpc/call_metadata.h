#pragma once

#include <string>
#include <string_view>

#include "server/access/caller.h"

namespace grpc {
class ServerContext;
}  // namespace grpc

// What a call's metadata says, beside its credentials.
namespace tensord::server {

inline constexpr const char* kRequestIdKey = "x-request-id";

// The caller's x-request-id if it is up to 128 printable ASCII characters without spaces, and otherwise a new one.
std::string RequestIdOf(const grpc::ServerContext& context);

// The caller's traceparent if it is valid, and otherwise nothing. It lives as long as `context`.
std::string_view TraceparentOf(const grpc::ServerContext& context);

// The session that tensord-session names, if any. It lives as long as `context`.
std::string_view SessionOf(const grpc::ServerContext& context);

// Whether a proxy asks, with tensord-read-ahead, not to be held back by flow control.
bool AsksToReadAhead(const grpc::ServerContext& context);

// `caller`, with the tenant that tensord-tenant names, if any. Throws core::Error(kPermissionDenied) if that is
// another's and `caller` is no admin.
Caller ActingCaller(Caller caller, const grpc::ServerContext& context);

}  // namespace tensord::server
