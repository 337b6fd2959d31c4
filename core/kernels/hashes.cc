#include "core/kernels/hashes.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

#include <bit>
#include <cstring>
#include <utility>

#include "core/base/error.h"

namespace tensord::core {
namespace {

static_assert(std::endian::native == std::endian::little, "words are read as they lie");

constexpr std::array<uint64_t, 3> kFarmPrimes{0xc3a5c85c97cb3127, 0xb492b66fbe98f273, 0x9ae16a3b2f90404f};
constexpr size_t kFarmBlock = 64;

template <class Word = uint64_t>
uint64_t WordAt(std::string_view text, size_t offset) {
  Word word = 0;
  std::memcpy(&word, text.data() + offset, sizeof(word));
  return word;
}

uint64_t FoldHighBits(uint64_t word) { return word ^ (word >> 47U); }

uint64_t MixWords(uint64_t first, uint64_t second, uint64_t factor) {
  return FoldHighBits((second ^ FoldHighBits((first ^ second) * factor)) * factor) * factor;
}

uint64_t FactorFor(std::string_view text) { return kFarmPrimes[2] + 2 * text.size(); }

uint64_t HashUpTo16(std::string_view text) {
  const size_t size = text.size();
  const uint64_t factor = FactorFor(text);
  if (size >= 8) {
    const uint64_t head = WordAt(text, 0) + kFarmPrimes[2];
    const uint64_t tail = WordAt(text, size - 8);
    return MixWords(std::rotr(tail, 37) * factor + head, (std::rotr(head, 25) + tail) * factor, factor);
  }
  if (size >= 4) return MixWords(size + (WordAt<uint32_t>(text, 0) << 3U), WordAt<uint32_t>(text, size - 4), factor);
  if (size == 0) return kFarmPrimes[2];
  const uint64_t head = WordAt<uint8_t>(text, 0) + (WordAt<uint8_t>(text, size / 2) << 8U);
  const uint64_t tail = size + (WordAt<uint8_t>(text, size - 1) << 2U);
  return FoldHighBits((head * kFarmPrimes[2]) ^ (tail * kFarmPrimes[0])) * kFarmPrimes[2];
}

// It takes 16 bytes from each end, and then the next 16 if there are more.
uint64_t HashUpTo64(std::string_view text) {
  const size_t size = text.size();
  const uint64_t factor = FactorFor(text);
  const auto blend = [&](uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t offset) {
    const uint64_t sum = std::rotr(a + b, 43) + std::rotr(c, 30) + d;
    return std::pair(sum, MixWords(sum, a + std::rotr(b + offset, 18) + c, factor));
  };
  const uint64_t head = WordAt(text, 0) * kFarmPrimes[size <= 32 ? 1 : 2];
  const auto [sum, outer] = blend(head, WordAt(text, 8), WordAt(text, size - 8) * factor,
                                  WordAt(text, size - 16) * kFarmPrimes[2], kFarmPrimes[2]);
  if (size <= 32) return outer;
  return blend(WordAt(text, 16) * factor, WordAt(text, 24), (sum + WordAt(text, size - 32)) * factor,
               (outer + WordAt(text, size - 24)) * factor, head)
      .second;
}

// The state of a hash over more than one block.
class LongHash {
 public:
  explicit LongHash(std::string_view text) : text_(text), x_(kSeed * kFarmPrimes[2] + WordAt(text, 0)) {}

  uint64_t Run() && {
    for (size_t offset = 0; offset + kFarmBlock < text_.size(); offset += kFarmBlock) Absorb(offset, kFarmPrimes[1], 1);
    const uint64_t factor = kFarmPrimes[1] + ((z_ & 0xffU) << 1U);
    back_.first += (text_.size() - 1) % kFarmBlock;
    front_.first += back_.first;
    back_.first += front_.first;
    Absorb(text_.size() - kFarmBlock, factor, 9);
    return MixWords(MixWords(front_.first, back_.first, factor) + FoldHighBits(y_) * kFarmPrimes[0] + z_,
                    MixWords(front_.second, back_.second, factor) + x_, factor);
  }

 private:
  using Lane = std::pair<uint64_t, uint64_t>;  // Of half of each block.
  static constexpr uint64_t kSeed = 81;

  Lane HashHalf(size_t offset, uint64_t first_seed, uint64_t second_seed) const {
    const uint64_t start = first_seed + WordAt(text_, offset);
    const uint64_t sum = start + WordAt(text_, offset + 8) + WordAt(text_, offset + 16);
    const uint64_t last = WordAt(text_, offset + 24);
    return {sum + last, std::rotr(second_seed + start + last, 21) + std::rotr(sum, 44) + start};
  }

  void Absorb(size_t offset, uint64_t factor, uint64_t weight) {
    x_ = (std::rotr(x_ + y_ + front_.first + WordAt(text_, offset + 8), 37) * factor) ^ (back_.second * weight);
    y_ = std::rotr(y_ + front_.second + WordAt(text_, offset + 48), 42) * factor + front_.first * weight +
         WordAt(text_, offset + 40);
    z_ = std::rotr(z_ + back_.first, 33) * factor;
    front_ = HashHalf(offset, front_.second * factor, x_ + back_.first);
    back_ = HashHalf(offset + 32, z_ + back_.second, y_ + WordAt(text_, offset + 16));
    std::swap(x_, z_);
  }

  std::string_view text_;
  uint64_t x_;
  uint64_t y_ = kSeed * kFarmPrimes[1] + 113;
  uint64_t z_ = FoldHighBits(y_ * kFarmPrimes[2] + 113) * kFarmPrimes[2];
  Lane front_;
  Lane back_;
};

void CheckSipHash(bool succeeded) {
  if (!succeeded) throw FailedPrecondition("a salt needs SipHash, which the server's OpenSSL does not provide");
}

EVP_MAC_CTX* NewSipHashContext() {
  static EVP_MAC* const algorithm = EVP_MAC_fetch(nullptr, OSSL_MAC_NAME_SIPHASH, nullptr);
  return algorithm != nullptr ? EVP_MAC_CTX_new(algorithm) : nullptr;
}

}  // namespace

uint64_t FarmFingerprint(std::string_view text) {
  if (text.size() <= 16) return HashUpTo16(text);
  return text.size() <= kFarmBlock ? HashUpTo64(text) : LongHash(text).Run();
}

uint64_t JoinFingerprints(uint64_t first, uint64_t second) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const uint64_t joined = (first ^ kFactor ^ (FoldHighBits(second * kFactor) * kFactor)) * kFactor;
  return FoldHighBits(FoldHighBits(joined) * kFactor);
}

SipHasher::SipHasher(std::array<uint64_t, 2> key) : key_(key), context_(NewSipHashContext(), EVP_MAC_CTX_free) {
  size_t size = sizeof(uint64_t);
  const std::array parameters{OSSL_PARAM_construct_size_t(OSSL_MAC_PARAM_SIZE, &size), OSSL_PARAM_construct_end()};
  CheckSipHash(context_ && EVP_MAC_CTX_set_params(context_.get(), parameters.data()) == 1);
}

uint64_t SipHasher::operator()(std::string_view text) {
  uint64_t hash = 0;
  size_t written = 0;
  CheckSipHash(
      EVP_MAC_init(context_.get(), reinterpret_cast<const unsigned char*>(key_.data()), sizeof(key_), nullptr) == 1 &&
      EVP_MAC_update(context_.get(), reinterpret_cast<const unsigned char*>(text.data()), text.size()) == 1 &&
      EVP_MAC_final(context_.get(), reinterpret_cast<unsigned char*>(&hash), &written, sizeof(hash)) == 1);
  return hash;
}

}  // namespace tensord::core
