#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "tensord/credentials.h"

namespace grpc {
class Channel;
class ChannelArguments;
class ClientContext;
}  // namespace grpc

namespace tensord::internal {

// Applies Credentials to the channel and the calls to one server. Any thread may use it. No error repeats the token.
class Access {
 public:
  // Throws an Error if `credentials` cannot be used, or would expose a token on the way to `address`.
  Access(const Credentials& credentials, std::string_view address);

  const Credentials& credentials() const { return credentials_; }

  std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address, grpc::ChannelArguments arguments) const;

  // Adds the token and the tenant to a call's metadata.
  void Sign(grpc::ClientContext& context) const;

  // What to check, if gRPC's `failure` to connect may come from a disagreement over TLS. Otherwise nothing.
  std::string_view AdviceOn(std::string_view failure) const;

 private:
  bool encrypts() const;
  bool has_token() const { return !credentials_.token.empty() || !credentials_.token_file.empty(); }
  std::string CurrentToken() const;

  Credentials credentials_;

  mutable std::mutex mutex_;
  mutable std::string token_;
  mutable std::chrono::steady_clock::time_point next_reading_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace tensord::internal
