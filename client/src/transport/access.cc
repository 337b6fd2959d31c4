#include "client/src/transport/access.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "client/src/base/file.h"
#include "client/src/base/refuse.h"
#include "common/ascii.h"
#include "common/loopback.h"

namespace tensord::internal {
namespace {

constexpr std::size_t kLargestFile = std::size_t{16} << 20;
constexpr std::size_t kLongestWord = 4096;
constexpr std::chrono::seconds kTokenFilePeriod{1};

// gRPC aborts on metadata that is not printable.
void CheckWord(std::string_view text, std::string_view what) {
  if (!IsPrintableWord(text, kLongestWord)) {
    Refuse("{} must be one word of 1 to {} printable ASCII characters", what, kLongestWord);
  }
}

std::string CleanToken(std::string_view text, std::string_view what) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kBlanks = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  text = text.substr(0, text.find_last_not_of(kBlanks) + 1);
  CheckWord(text, what);
  return std::string(text);
}

std::string ReadToken(const std::string& path) {
  return CleanToken(FileReader(path).Read(kLargestFile), "the token in " + path);
}

// Nothing for an empty path. `label` is how the lines around the PEM block end.
std::string ReadPem(const std::string& path, std::string_view label) {
  if (path.empty()) return "";
  std::string pem = FileReader(path).Read(kLargestFile);
  if (pem.find(fmt::format("{}-----", label)) == std::string::npos) Refuse("{} holds no {} in PEM form", path, label);
  return pem;
}

bool RemovePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Whether a gRPC target, such as "localhost:50051", "dns:///[::1]:50051" or "unix:/run/tensord", is surely this
// machine.
bool IsLocalTarget(std::string_view target) {
  if (target.starts_with("unix:") || target.starts_with("unix-abstract:")) return true;
  for (const std::string_view scheme : {"dns:///", "dns:", "ipv4:", "ipv6:"}) {
    if (RemovePrefix(target, scheme)) break;
  }
  if (const std::size_t colon = target.find_last_not_of("0123456789"); colon < target.size() && target[colon] == ':') {
    target = target.substr(0, colon);
  }
  return IsLoopbackHost(target);
}

}  // namespace

Access::Access(const Credentials& credentials, std::string_view address) : credentials_(credentials) {
  if (credentials.client_cert.empty() != credentials.client_key.empty()) {
    Refuse("a client certificate and its key go together; give both or neither");
  }
  if (!credentials.token.empty() && !credentials.token_file.empty()) Refuse("give a token or a token file, not both");
  if (has_token() && !encrypts() && !IsLocalTarget(address) && !credentials.allow_plaintext_token) {
    Refuse("the token would travel to {} unencrypted; turn TLS on, or allow a plaintext token", address);
  }
  if (!credentials.tenant.empty()) CheckWord(credentials.tenant, "the tenant");
  if (!credentials.tls_server_name.empty()) CheckWord(credentials.tls_server_name, "the TLS server name");

  if (!credentials.token.empty()) token_ = CleanToken(credentials.token, "the token");
  if (!credentials.token_file.empty()) {
    token_ = ReadToken(credentials.token_file);
    // A pipe can be read only once.
    if (std::error_code ignored; std::filesystem::is_regular_file(credentials.token_file, ignored)) {
      next_reading_ = std::chrono::steady_clock::now() + kTokenFilePeriod;
    }
  }
}

std::shared_ptr<grpc::Channel> Access::OpenChannel(const std::string& address, grpc::ChannelArguments arguments) const {
  if (!encrypts()) {
    // gRPC obeys http_proxy even for loopback, and the token would leave the machine after all.
    if (has_token() && IsLocalTarget(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  }
  if (!credentials_.tls_server_name.empty()) arguments.SetSslTargetNameOverride(credentials_.tls_server_name);
  const grpc::SslCredentialsOptions tls{.pem_root_certs = ReadPem(credentials_.tls_ca, "CERTIFICATE"),
                                        .pem_private_key = ReadPem(credentials_.client_key, "PRIVATE KEY"),
                                        .pem_cert_chain = ReadPem(credentials_.client_cert, "CERTIFICATE")};
  return grpc::CreateCustomChannel(address, grpc::SslCredentials(tls), arguments);
}

void Access::Sign(grpc::ClientContext& context) const {
  if (has_token()) context.AddMetadata("authorization", "Bearer " + CurrentToken());
  if (!credentials_.tenant.empty()) context.AddMetadata("tensord-tenant", credentials_.tenant);
}

// gRPC tells these failures apart only in words.
std::string_view Access::AdviceOn(std::string_view failure) const {
  const auto mentions = [&](std::string_view words) { return failure.find(words) != std::string_view::npos; };
  const bool hung_up = mentions("Socket closed") || mentions("reset by peer") || mentions("Broken pipe");
  if (!encrypts()) return hung_up ? "if the server is running, it may need TLS" : "";
  if (mentions("is not in peer certificate")) {
    return "its certificate is for another name; use that name as the address or as the TLS server name";
  }
  if (mentions("andshake")) {
    return "the TLS handshake failed; check that the server has TLS, and that the CA signed its certificate";
  }
  if (mentions("empty address list") && !credentials_.client_key.empty()) {
    return "check that the client key has no passphrase and belongs to the client certificate";
  }
  if (!hung_up) return "";
  return credentials_.client_cert.empty() ? "if the server is running, it may need a client certificate"
                                          : "if the server is running, it may not trust the client certificate";
}

bool Access::encrypts() const {
  return credentials_.tls || !credentials_.tls_ca.empty() || !credentials_.tls_server_name.empty() ||
         !credentials_.client_cert.empty();
}

std::string Access::CurrentToken() const {
  const std::scoped_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now >= next_reading_) {
    next_reading_ = now + kTokenFilePeriod;
    try {
      token_ = ReadToken(credentials_.token_file);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is being replaced, and the last token may still do.
    }
  }
  return token_;
}

}  // namespace tensord::internal
