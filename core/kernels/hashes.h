#pragma once

#include <openssl/types.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

// The hash functions on which TensorFlow's results depend, and so those of models.
namespace tensord::core {

// FarmHash's Fingerprint64.
uint64_t FarmFingerprint(std::string_view text);
// TensorFlow's FingerprintCat64.
uint64_t JoinFingerprints(uint64_t first, uint64_t second);

// SipHash-2-4 under one key. One thread uses it.
class SipHasher {
 public:
  // Throws Error(kFailedPrecondition) if OpenSSL is set up without it.
  explicit SipHasher(std::array<uint64_t, 2> key);

  uint64_t operator()(std::string_view text);

 private:
  std::array<uint64_t, 2> key_;
  std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> context_;
};

}  // namespace tensord::core
