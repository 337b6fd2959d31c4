#include "server/access/access_options.h"

#include "common/loopback.h"
#include "core/base/error.h"

namespace tensord::server {
namespace {

std::string_view MissingProtection(const AccessOptions& options) {
  if (options.encrypts()) return "authentication (--tokens-file or --tls-client-ca)";
  if (options.authenticates()) return "TLS (--tls-cert and --tls-key)";
  return "TLS (--tls-cert and --tls-key) and authentication (--tokens-file or --tls-client-ca)";
}

}  // namespace

void CheckAccessOptions(const AccessOptions& options, std::string_view host) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    throw core::InvalidArgument("--tls-cert and --tls-key go together; give both or neither");
  }
  if (!options.tls_client_ca.empty() && !options.encrypts()) {
    throw core::InvalidArgument("--tls-client-ca needs TLS; give --tls-cert and --tls-key too");
  }
  if (IsLoopbackHost(host) || (options.encrypts() && options.authenticates()) || options.allow_insecure) return;
  throw core::InvalidArgument(
      "--listen: {} is not a loopback address, so it needs {}; if something else protects it, add --allow-insecure",
      host, MissingProtection(options));
}

}  // namespace tensord::server
