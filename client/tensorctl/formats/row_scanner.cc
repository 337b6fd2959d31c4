#include "client/tensorctl/formats/row_scanner.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

bool EndsLine(char c) { return c == '\n' || c == '\r'; }

}  // namespace

CsvRow RowScanner::Next() {
  Record record = rest();
  std::vector<std::string_view> cells{TakeCell()};
  while (!done() && !EndsLine(rest_.front())) {
    rest_.remove_prefix(1);
    cells.push_back(TakeCell());
  }
  record.text.remove_suffix(rest_.size());
  // Python's csv module writes the first on Windows, unless it is told not to.
  for (const std::string_view line_end : {"\r\r\n", "\r\n", "\n", "\r"}) {
    if (!rest_.starts_with(line_end)) continue;
    rest_.remove_prefix(line_end.size());
    break;
  }
  line_ += CountLineEnds(record.text) + 1;
  return {record, std::move(cells)};
}

std::string_view RowScanner::TakeCell() {
  const bool padded = dialect_.padded || dialect_.separator == ' ';
  if (padded) SkipBlanks();
  if (dialect_.quoting && rest_.starts_with('"')) return TakeQuotedCell();
  const std::string_view cell(rest_.begin(), std::ranges::find_if(rest_, [&](char c) { return EndsCell(c); }));
  rest_.remove_prefix(cell.size());
  return padded ? Trimmed(cell) : cell;
}

std::string_view RowScanner::TakeQuotedCell() {
  const std::size_t closing = ClosingQuote(rest_, 0);
  if (closing == std::string_view::npos) internal::Refuse("line {}: a quote is opened and never closed", line_);
  const std::string_view written = rest_.substr(1, closing - 1);
  rest_.remove_prefix(closing + 1);
  if (dialect_.separator != ' ') SkipBlanks();
  if (!done() && !EndsCell(rest_.front())) {
    internal::Refuse(
        "line {}: a cell goes on after its closing quote; put all of it in quotes and double those within, or give "
        "plain lines in a .txt file",
        line_);
  }
  if (written.find('"') == std::string_view::npos) return written;
  std::string& cell = spare_.emplace_back();
  for (std::size_t at = 0; at < written.size(); at += written[at] == '"' ? 2 : 1) cell += written[at];
  return cell;
}

void RowScanner::SkipBlanks() {
  while (rest_.starts_with(' ') || (rest_.starts_with('\t') && dialect_.separator != '\t')) rest_.remove_prefix(1);
}

bool RowScanner::EndsCell(char c) const {
  return EndsLine(c) || (dialect_.separator == ' ' ? IsBlank(c) : c == dialect_.separator);
}

}  // namespace tensord::ctl
