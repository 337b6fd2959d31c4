#include "client/tensorctl/invoking/invocation.h"

#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <memory>
#include <utility>

#include "client/src/transport/message_sizes.h"
#include "client/tensorctl/text/parse.h"
#include "tensord/error.h"

namespace tensord::ctl {
namespace {

Timeout TimeoutOf(std::string_view text) {
  const Timeout timeout = ParseDuration(text);
  return timeout == Timeout::zero() ? kNoTimeout : timeout;
}

// Flags override the environment.
Credentials CredentialsOf(const Invocation& call) {
  const Credentials inherited = Credentials::FromEnvironment();
  const bool own_token = call.Has("--token") || call.Has("--token-file");
  return {.tls = call.Has("--tls") || inherited.tls,
          .tls_ca = call.Get("--tls-ca", inherited.tls_ca),
          .tls_server_name = call.Get("--tls-server-name", inherited.tls_server_name),
          .client_cert = call.Get("--client-cert", inherited.client_cert),
          .client_key = call.Get("--client-key", inherited.client_key),
          .token = call.Get("--token", own_token ? "" : inherited.token),
          .token_file = call.Get("--token-file", own_token ? "" : inherited.token_file),
          .allow_plaintext_token = call.Has("--allow-plaintext-token") || inherited.allow_plaintext_token,
          .tenant = call.Get("--tenant", inherited.tenant)};
}

}  // namespace

std::vector<Parameter> GlobalFlags() {
  return {
      {.name = "--server", .help = "Default: 127.0.0.1:50051", .value = "HOST:PORT", .environment = "TENSORD_SERVER"},
      {.name = "--session", .help = "Default: default", .value = "NAME", .environment = "TENSORD_SESSION"},
      {.name = "--timeout",
       .help = "For each call; 0 is none. Default: 60s",
       .value = "DURATION",
       .environment = "TENSORD_TIMEOUT"},
      {.name = "--retry-wait",
       .help = "How long to wait for a server that is unavailable or overloaded; 0 is not at all. Default: 3s",
       .value = "DURATION",
       .environment = "TENSORD_RETRY_WAIT"},
      {.name = "--json", .help = "Print the response in protobuf's JSON form"},
      {.name = "--tls", .help = "Use TLS, trusting the system's authorities"},
      {.name = "--tls-ca", .help = "Use TLS, trusting these authorities", .value = "FILE"},
      {.name = "--tls-server-name", .help = "The name to expect in the server's certificate", .value = "NAME"},
      {.name = "--client-cert", .help = "A certificate for mutual TLS", .value = "FILE"},
      {.name = "--client-key", .help = "The key of --client-cert", .value = "FILE"},
      {.name = "--token", .help = "A bearer token; TENSORD_TOKEN keeps it out of process lists", .value = "TOKEN"},
      {.name = "--token-file", .help = "A file that holds the token", .value = "FILE"},
      {.name = "--allow-plaintext-token", .help = "Send the token beyond loopback even without TLS"},
      {.name = "--tenant", .help = "For an admin: the tenant to act as", .value = "NAME"},
  };
}

const internal::RemoteSession& Invocation::session() const {
  if (!session_) {
    const ClientOptions options{.timeout = TimeoutOf(Get("--timeout", "60s")),
                                .credentials = CredentialsOf(*this),
                                .retry = {.max_wait = ParseDuration(Get("--retry-wait", "3s"))}};
    session_ = {std::make_shared<internal::Transport>(Get("--server", "127.0.0.1:50051"), options),
                Get("--session", internal::kDefaultSession)};
  }
  return *session_;
}

Invocation Invocation::On(internal::RemoteSession session) const {
  Invocation moved = *this;
  moved.session_ = std::move(session);
  return moved;
}

std::string Invocation::Get(std::string_view parameter, std::string_view otherwise) const {
  const auto words = GetAll(parameter);
  return std::string(words.empty() ? otherwise : words.front());
}

std::span<const std::string> Invocation::GetAll(std::string_view parameter) const {
  const auto found = arguments_.find(parameter);
  if (found == arguments_.end()) return {};
  return found->second;
}

void Invocation::Print(std::string_view text) const {
  if (!json()) std::cout << text;
}

void Invocation::Warn(std::string_view warning) { std::cerr << "tensorctl: warning: " << warning << '\n'; }

void Invocation::PrintJson(const google::protobuf::Message& response) {
  if (response.ByteSizeLong() > internal::kLargestMessage) {
    throw ResourceExhaustedError("a response of over 2 GiB has no JSON form; leave out --json");
  }
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  std::string text;
  if (const auto status = google::protobuf::util::MessageToJsonString(response, &text, options); !status.ok()) {
    ThrowError(StatusCode::kInternal, "the response has no JSON form: " + status.ToString());
  }
  std::cout << text;
}

}  // namespace tensord::ctl
