#include "tensord/credentials.h"

#include <cstdlib>

#include "client/src/base/refuse.h"

namespace tensord {
namespace {

std::string TextOf(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool SwitchOf(const char* variable) {
  const std::string value = TextOf(variable);
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0" || value.empty()) return false;
  internal::Refuse("{} must be true or false, not '{}'", variable, value);
}

}  // namespace

Credentials Credentials::FromEnvironment() {
  return {.tls = SwitchOf("TENSORD_TLS"),
          .tls_ca = TextOf("TENSORD_TLS_CA"),
          .tls_server_name = TextOf("TENSORD_TLS_SERVER_NAME"),
          .client_cert = TextOf("TENSORD_CLIENT_CERT"),
          .client_key = TextOf("TENSORD_CLIENT_KEY"),
          .token = TextOf("TENSORD_TOKEN"),
          .token_file = TextOf("TENSORD_TOKEN_FILE"),
          .allow_plaintext_token = SwitchOf("TENSORD_ALLOW_PLAINTEXT_TOKEN"),
          .tenant = TextOf("TENSORD_TENANT")};
}

}  // namespace tensord
