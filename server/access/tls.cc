#include "server/access/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/security/server_credentials.h>

#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "server/access/tls_files.h"
#include "server/monitoring/log.h"

namespace tensord::server {
namespace {

// Credentials that wrap none of the C API's, and so bind the port themselves.
class BareCredentials : public grpc::ServerCredentials {
#if GRPC_CPP_VERSION_MINOR >= 64
 protected:
  BareCredentials() : ServerCredentials(nullptr) {}
#endif
};

// gRPC's own file watcher starts without its files, and serves whatever replaces them. So this uses the hook of gRPC's
// C API, which asks for new certificates ahead of each handshake, and hands over only those that pass the checks.
class ReloadingCredentials final : public BareCredentials {
 public:
  explicit ReloadingCredentials(const AccessOptions& options) : files_(options), request_(RequestFor(options)) {
    Adopt(files_.Read());
  }

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    throw std::logic_error("the Authenticator checks metadata, not the credentials");
  }

 private:
  static grpc_ssl_client_certificate_request_type RequestFor(const AccessOptions& options) {
    if (options.tls_client_ca.empty()) return GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    return options.tokens_file.empty() ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                       : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const auto fetch = [](void* self, grpc_ssl_server_certificate_config** config) {
      *config = static_cast<ReloadingCredentials*>(self)->NewConfig();
      return *config != nullptr ? GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW : GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    };
    grpc_server_credentials* const credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(request_, fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  // Null if gRPC already has the last usable version.
  grpc_ssl_server_certificate_config* NewConfig() {
    const std::scoped_lock lock(mutex_);
    try {
      if (TlsMaterial found = files_.Read(); found != material_) Adopt(std::move(found));
      last_failure_.clear();
    } catch (const std::exception& error) {
      if (std::exchange(last_failure_, error.what()) != error.what()) {
        Log(LogLevel::kError, "keeping the old TLS files: {}", error.what());
      }
    }
    if (std::exchange(handed_over_, true)) return nullptr;
    const grpc_ssl_pem_key_cert_pair pair{material_.private_key.c_str(), material_.certificate_chain.c_str()};
    // gRPC aborts without authorities, even when it asks for no client certificate and so will never consult them.
    const std::string& authorities = material_.client_ca.empty() ? material_.certificate_chain : material_.client_ca;
    return grpc_ssl_server_certificate_config_create(authorities.c_str(), &pair, 1);
  }

  void Adopt(TlsMaterial material) {
    const std::string expiry = files_.Check(material);
    material_ = std::move(material);
    handed_over_ = false;
    Log(LogLevel::kInfo, "loaded the TLS files; the certificate expires at {}", expiry);
  }

  TlsFiles files_;
  grpc_ssl_client_certificate_request_type request_;

  std::mutex mutex_;
  TlsMaterial material_;
  bool handed_over_ = false;
  std::string last_failure_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeServerCredentials(const AccessOptions& options) {
  if (!options.encrypts()) return grpc::InsecureServerCredentials();
  // Never destroyed: gRPC holds a plain pointer to it, and may begin a handshake while the server goes away.
  static const auto* const credentials = new std::shared_ptr(std::make_shared<ReloadingCredentials>(options));
  return *credentials;
}

}  // namespace tensord::server
