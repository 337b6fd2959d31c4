#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <vector>
#include "common/ascii.h"

namespace tensord::core {
namespace {

constexpr size_t kLongestQuote = 64;

bool SameLetter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

// Insertions, deletions, substitutions and swaps of neighbours; case is free.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> two_back(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = previous[j - 1] + (SameLetter(a[i - 1], b[j - 1]) ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_back[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits.at(unit));
}

std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text.substr(0, kLongestQuote)) {
    quoted += IsPrintable(c) ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return quoted + (text.size() > kLongestQuote ? "...'" : "'");
}

std::string FormatTuple(std::span<const std::string> items) {
  return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

NearestName::NearestName(std::string_view unknown)
    : unknown_(unknown), best_distance_(std::min<size_t>(2 + unknown.size() / 5, 4)) {}

void NearestName::Consider(std::string_view candidate) {
  const auto [shorter, longer] = std::minmax({unknown_.size(), candidate.size()});
  if (longer - shorter >= best_distance_ || longer > kLongestQuote) return;
  const size_t distance = EditDistance(unknown_, candidate);
  if (distance < best_distance_ && distance < longer) {
    best_distance_ = distance;
    best_ = candidate;
  }
}

std::string NearestName::Suggestion() const {
  return best_.empty() ? "" : fmt::format("; did you mean {}?", Quoted(best_));
}

}  // namespace tensord::core
