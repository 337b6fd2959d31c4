#include "tests/access/secrets.h"

#include <openssl/crypto.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "tests/support/subprocess.h"

namespace tensord::testing {
namespace {

// gRPC's threads may outlive main. Had OpenSSL cleaned up by then, their random generators would count as leaks.
const int kOpenSslOutlivesMain = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

void Run(const std::vector<std::string>& command) {
  const ProcessResult result = RunCommand(command);
  if (result.status != 0) throw std::runtime_error("openssl failed, or is not installed: " + result.err);
}

KeyPair Make(const std::string& stem, const std::string& subject, const std::vector<std::string>& more = {}) {
  std::filesystem::create_directories(std::filesystem::path(stem).parent_path());
  KeyPair made{.certificate = stem + ".crt", .key = stem + ".key"};
  std::vector<std::string> command{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"};
  command.insert(command.end(), {"-noenc", "-subj", subject, "-keyout", made.key, "-out", made.certificate});
  command.insert(command.end(), more.begin(), more.end());
  Run(command);
  return made;
}

KeyPair Issue(const std::string& stem, const std::string& subject, const KeyPair& issuer,
              const std::string& extension) {
  return Make(
      stem, subject,
      {"-CA", issuer.certificate, "-CAkey", issuer.key, "-addext", "basicConstraints=CA:FALSE", "-addext", extension});
}

}  // namespace

std::string Secrets::Write(const std::string& name, const std::string& contents) const {
  std::ofstream(folder_ / "draft", std::ios::binary) << contents;
  std::filesystem::rename(folder_ / "draft", folder_ / name);
  return folder_ / name;
}

std::string Secrets::Link(const std::string& name, const std::string& target) const {
  std::filesystem::create_symlink(target, folder_ / "draft");
  std::filesystem::rename(folder_ / "draft", folder_ / name);
  return folder_ / name;
}

KeyPair Secrets::Authority(const std::string& name) const { return Make(folder_ / name, "/CN=" + name); }

KeyPair Secrets::Server(const std::string& name, const KeyPair& issuer, const std::string& names) const {
  return Issue(folder_ / name, "/CN=server", issuer, "subjectAltName=" + names);
}

KeyPair Secrets::Client(const std::string& name, const KeyPair& issuer, const std::string& subject) const {
  return Issue(folder_ / name, subject, issuer, "extendedKeyUsage=clientAuth");
}

KeyPair Secrets::Expired(const std::string& name) const {
  const KeyPair fresh = Make(folder_ / (name + "-fresh"), "/CN=server");
  KeyPair expired{.certificate = folder_ / (name + ".crt"), .key = fresh.key};
  Run({"openssl", "x509", "-in", fresh.certificate, "-key", fresh.key, "-days", "-1", "-out", expired.certificate});
  return expired;
}

std::string ReadWholeFile(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

}  // namespace tensord::testing
