#include "server/access/token_table.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "common/ascii.h"
#include "core/base/error.h"

namespace tensord::server {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kBlanks = " \t\r";
constexpr std::size_t kShortestStrongToken = 16;
constexpr std::size_t kLongestToken = 4096;  // All of a call's metadata must fit in 8 KiB.

// A word that starts with `#` starts a comment.
std::vector<std::string_view> WordsOf(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t start = line.find_first_not_of(kBlanks); start < line.size() && line[start] != '#';) {
    const std::size_t end = line.find_first_of(kBlanks, start);
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kBlanks, end);
  }
  return words;
}

}  // namespace

TokenTable::Digest::Digest(std::string_view token) {
  if (SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), bytes.data()) == nullptr) {
    throw std::runtime_error("OpenSSL could not compute a SHA-256 digest");
  }
}

bool TokenTable::Digest::operator==(const Digest& other) const {
  return CRYPTO_memcmp(bytes.data(), other.bytes.data(), bytes.size()) == 0;
}

std::size_t TokenTable::DigestHash::operator()(const Digest& digest) const {
  std::size_t hash = 0;
  std::memcpy(&hash, digest.bytes.data(), sizeof(hash));
  return hash;
}

TokenTable::TokenTable(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  int number = 0;
  for (const auto line : std::views::split(text, '\n')) {
    try {
      AddLine({line.begin(), line.end()}, ++number);
    } catch (const core::Error& error) {
      throw error.At(fmt::format("line {}", number));
    }
  }
}

void TokenTable::AddLine(std::string_view line, int number) {
  const std::vector<std::string_view> words = WordsOf(line);
  if (words.empty()) return;
  if (words.size() != 3) {
    throw core::InvalidArgument("write three words with spaces between them, TOKEN TENANT ROLE, not {}", words.size());
  }
  const std::string_view token = words[0];
  if (!IsPrintableWord(token, kLongestToken)) {
    throw core::InvalidArgument("a token is up to {} printable ASCII characters", kLongestToken);
  }
  const Caller caller{.tenant = ParseTenant(words[1]), .role = ParseRole(words[2])};
  const auto [entry, added] = entries_.emplace(Digest(token), Entry{.caller = caller, .line = number});
  if (!added) throw core::InvalidArgument("line {} has the same token; give each its own", entry->second.line);
  if (token.size() < kShortestStrongToken) ++weak_count_;
}

std::optional<Caller> TokenTable::Find(std::string_view token) const {
  const auto found = entries_.find(Digest(token));
  if (found == entries_.end()) return std::nullopt;
  return found->second.caller;
}

}  // namespace tensord::server
