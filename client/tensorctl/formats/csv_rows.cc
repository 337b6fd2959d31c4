#include "client/tensorctl/formats/csv_rows.h"

#include <algorithm>
#include <ranges>

#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/file_options.h"
#include "client/tensorctl/formats/number.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

constexpr auto kNowhere = std::string_view::npos;
// Between those that read as much, the earlier wins: a comma or a space may also be a part of a number.
constexpr std::string_view kSeparators = ";|\t ,";
constexpr std::size_t kSampleSize = 200;

// A spreadsheet's errors, such as `#DIV/0!` and `#N/A`, are cells.
bool IsComment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const std::string_view word = line.substr(0, line.find_first_of(kSeparators));
  const bool in_capitals = word.size() > 2 && std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return !in_capitals || (word.find_first_of("/!?") == kNowhere && word != "#NV");
}

// Where the record that `text` starts with ends.
std::size_t RecordEnd(std::string_view text, std::size_t line) {
  std::size_t at = 0;
  for (; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    if (text[at] != '"' || (at > 0 && kSeparators.find(text[at - 1]) == kNowhere)) continue;
    at = ClosingQuote(text, at);
    if (at == kNowhere) internal::Refuse("line {}: a quote is opened and never closed", line);
  }
  return at;
}

std::string_view Unquoted(std::string_view cell) {
  const bool quoted = cell.starts_with('"') && ClosingQuote(cell, 0) == cell.size() - 1;
  return quoted ? Trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

// The bytes of the numbers that `separator` cuts off, with one more for each.
std::size_t BytesRead(std::span<const Record> records, char separator) {
  std::size_t bytes = 0;
  for (const Record& record : records) {
    const CsvRow row(record, separator);
    // A tab at an end of `1,5` must not make it one number.
    const bool needs_two = IsBlank(separator) && record.text.find(',') != kNowhere;
    if (separator != kNoSeparator && (needs_two ? row.filled() : row.cells.size()) < 2) continue;
    for (const std::string_view cell : row.cells | std::views::filter(IsNumber)) bytes += cell.size() + 1;
  }
  return bytes;
}

}  // namespace

bool Record::is_blank() const { return Trimmed(text).empty(); }

std::size_t ClosingQuote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kNowhere && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at;
}

std::size_t CountLineEnds(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    count += text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n")) ? 1 : 0;
  }
  return count;
}

std::optional<char> DeclaredSeparator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  constexpr std::string_view kDeclaration = "sep=";
  if (!line.starts_with(kDeclaration) || line.size() == kDeclaration.size()) return std::nullopt;
  return line[kDeclaration.size()];
}

Records SplitRecords(std::string_view text) {
  Records records;
  bool follows_return = false;
  for (std::size_t line = 1; !text.empty();) {
    const std::string_view first_line(text.begin(),
                                      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
    std::size_t end = first_line.size();
    // Python's csv module ends its lines so on Windows, unless it is told not to: "\r\r\n".
    const bool ends_line_above = follows_return && text.starts_with("\r\n");
    if (const std::string_view content = Trimmed(first_line); IsComment(content)) {
      records.comments.push_back({line, content.substr(1)});
    } else if (!ends_line_above) {
      end = RecordEnd(text, line);
      records.lines.push_back({line, text.substr(0, end)});
    }
    end = std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
    follows_return = text[end - 1] == '\r';
    line += CountLineEnds(text.substr(0, end));
    text.remove_prefix(end);
  }
  return records;
}

CsvRow::CsvRow(const Record& record, char separator) : Record(record) {
  const auto separates = [&](char c) { return separator == ' ' ? IsBlank(c) : c == separator; };
  const std::string_view all = separator == ' ' ? Trimmed(text) : text;
  for (std::size_t start = 0; start <= all.size();) {
    while (start < all.size() && IsBlank(all[start]) && (separator != '\t' || all[start] == ' ')) ++start;
    std::size_t end = all.substr(start).starts_with('"') ? std::min(ClosingQuote(all, start), all.size()) : start;
    while (end < all.size() && !separates(all[end])) ++end;
    cells.push_back(Unquoted(Trimmed(all.substr(start, end - start))));
    start = end + 1;
  }
}

std::size_t CsvRow::width() const {
  return cells.rend() - std::ranges::find_if_not(cells.rbegin(), cells.rend(), &std::string_view::empty);
}

std::size_t CsvRow::filled() const { return cells.size() - std::ranges::count_if(cells, &std::string_view::empty); }

std::size_t CsvRow::indent() const { return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin(); }

char GuessSeparator(std::span<const Record> records) {
  const auto sample = records.first(std::min(records.size(), kSampleSize));
  const auto bytes_read = [&](char separator) { return BytesRead(sample, separator); };
  const char best = std::ranges::max(kSeparators, {}, bytes_read);
  if (bytes_read(best) == 0) return kNoSeparator;
  if (best != ' ') return best;
  // A space may be a stray one within a cell.
  if (bytes_read('\t') > 0) return '\t';
  return bytes_read(kNoSeparator) > bytes_read(' ') ? kNoSeparator : ' ';
}

}  // namespace tensord::ctl
