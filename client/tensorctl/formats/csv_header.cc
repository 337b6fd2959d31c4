#include "client/tensorctl/formats/csv_header.h"

#include <algorithm>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/number.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using Wholes = std::vector<std::int64_t>;

constexpr std::int64_t kEarliestYear = 1900;
constexpr std::int64_t kLatestYear = 2100;

// Or the first byte of one in UTF-8. The two that are left out begin signs, currencies and full-width digits.
bool IsLetter(unsigned char c) { return IsAsciiLetter(static_cast<char>(c)) || (c >= 0xC3 && c != 0xE2 && c != 0xEF); }

bool IsValue(std::string_view cell) { return IsNumber(cell) || (!cell.empty() && MeansMissing(cell)); }

// `x1` is one, but neither `1x` nor `#DIV/0!`.
bool IsName(std::string_view cell) {
  return !cell.starts_with('#') && std::ranges::find_if(cell, IsLetter) < std::ranges::find_if(cell, IsDigit);
}

bool IsWords(const CsvRow& row) {
  return std::ranges::none_of(row.cells, IsValue) && std::ranges::any_of(row.cells, IsName);
}

// As in `about 5`, but not in `x5`.
bool HasLoneNumber(std::string_view cell) {
  const auto starts_number = [](char a, char b) { return IsDigit(b) && !IsNameCharacter(a); };
  return std::ranges::adjacent_find(cell, starts_number) != cell.end();
}

// Empty unless all are whole numbers.
Wholes WholesIn(const std::vector<std::string_view>& cells) {
  Wholes wholes;
  for (const std::string_view cell : cells) {
    const auto whole = NumberIn<std::int32_t>(cell);
    if (!whole) return {};
    wholes.push_back(*whole);
  }
  return wholes;
}

bool CountFrom(std::int64_t first, const Wholes& wholes) {
  return !wholes.empty() && std::ranges::all_of(wholes, [&](std::int64_t whole) { return whole == first++; });
}

// `,0,1,2` above an index, as pandas writes columns that have no names.
bool NumbersTheColumns(const CsvRow& row, const CsvRow& next) {
  return row.indent() == 1 && next.indent() == 0 &&
         CountFrom(0, WholesIn({row.cells.begin() + 1, row.cells.begin() + static_cast<std::ptrdiff_t>(row.width())}));
}

Wholes WholesIn(const CsvRow& row, std::span<const std::size_t> columns) {
  std::vector<std::string_view> cells;
  for (const std::size_t column : columns) cells.push_back(row[column]);
  return WholesIn(cells);
}

bool AllHaveFractions(std::span<const CsvRow> rows, std::span<const std::size_t> columns) {
  return std::ranges::all_of(rows, [&](const CsvRow& row) {
    return std::ranges::all_of(columns, [&](std::size_t column) {
      return row[column].find_first_of(".,eE") != std::string_view::npos || MeansMissing(row[column]);
    });
  });
}

}  // namespace

void RefuseDoubtful(const CsvRow& row, std::string_view doubt) {
  Refuse("line {}: {} {}; add :lines={}- to the file's name to skip it, or :lines={}- if it is data", row.line,
         Quoted(row.text), doubt, row.line + 1, row.line);
}

void RefuseEmptyRow(const CsvRow& row) {
  Refuse(
      "line {}: {}, so it could be a blank row or a sample without values; add :empty-rows=skip or such as "
      ":missing=nan to the file's name",
      row.line, row.is_blank() ? "it is blank, in a table of one column" : "its cells are all empty");
}

std::size_t CountHeadings(std::span<const CsvRow> rows) {
  const std::size_t words = std::ranges::find_if_not(rows, IsWords) - rows.begin();
  if (words + 1 < rows.size() && NumbersTheColumns(rows[words], rows[words + 1])) return words + 1;

  // The details of an export, such as `Rows,150`, are known by the header that follows them.
  const auto starts_with_value = [](const CsvRow& row) { return IsValue(row[row.indent()]); };
  const std::size_t data = std::ranges::find_if(rows, starts_with_value) - rows.begin();
  if (data <= words || data == rows.size()) return words;
  const CsvRow& header = rows[data - 1];
  return IsWords(header) && header.filled() > 1 && header.width() == rows[data].width() ? data : words;
}

void CheckHeadings(std::span<const CsvRow> headings, std::span<const CsvRow> data, std::size_t width) {
  if (headings.empty()) return;
  const CsvRow& last = headings.back();
  if (data.front().filled() == 1 && last.filled() == 1 && HasLoneNumber(last[last.indent()])) {
    RefuseDoubtful(last, "could be a header or a mistyped number");
  }
  if (headings.size() == 1) return;
  const CsvRow& above = headings[headings.size() - 2];
  if (above.line + 1 == last.line && above.width() == width && IsWords(above)) {
    RefuseDoubtful(last, "has no numbers, though the line above it could be the header");
  }
}

bool NamesAnyOf(const CsvRow& row, std::span<const std::size_t> columns) {
  return std::ranges::any_of(columns, [&](std::size_t column) { return IsName(row[column]) && !IsValue(row[column]); });
}

void CheckFirstRowIsData(std::span<const CsvRow> data, std::span<const std::size_t> columns, char separator) {
  const CsvRow& first = data.front();
  for (std::size_t column = 0; data.size() > 1 && column < first.cells.size(); ++column) {
    // A word among the chosen columns is reported as any other cell that is no number.
    if (IsName(first[column]) && !IsValue(first[column]) && IsNumber(data[1][column]) &&
        std::ranges::count(columns, column) == 0) {
      RefuseDoubtful(first, "could be a header with numbers in it");
    }
  }
  // The programs that number their columns put no space after a separator.
  if (data.size() == 1 || (separator != ' ' && first.text.find(std::string{separator, ' '}) != std::string::npos)) {
    return;
  }
  if (first[columns.front()].empty()) columns = columns.subspan(1);
  const Wholes names = WholesIn(first, columns);
  if (names.empty()) return;

  const bool rising = std::ranges::adjacent_find(names, std::greater_equal()) == names.end();
  const bool years = rising && names.front() >= kEarliestYear && names.back() <= kLatestYear;
  const Wholes second = WholesIn(data[1], columns);
  const bool count_goes_on = CountFrom(names.back() + 1, second);
  const bool years_go_on =
      !second.empty() && std::ranges::min(second) >= kEarliestYear && std::ranges::max(second) <= kLatestYear;
  const bool stands_out = data.size() > 2 && AllHaveFractions(data.subspan(1), columns);
  const bool like_header =
      names.size() == 1 ? stands_out && (names.front() == 0 || years)
                        : (CountFrom(0, names) && !count_goes_on) || (years && !years_go_on) || (rising && stands_out);
  if (like_header) RefuseDoubtful(first, "could be a header of numbers");
}

void CheckIsIndex(std::span<const CsvRow> data, std::size_t column) {
  std::vector<std::string_view> cells;
  for (const CsvRow& row : data) cells.push_back(row[column]);
  const Wholes wholes = WholesIn(cells);
  if (CountFrom(0, wholes) || CountFrom(1, wholes) || std::ranges::none_of(cells, IsNumber)) return;
  Refuse(
      "line {0}: column {1} has no name, and could be an index or data; add :columns={2}- to the file's name to leave "
      "it out, or :columns={1}- to keep it",
      data.front().line, column + 1, column + 2);
}

}  // namespace tensord::ctl
