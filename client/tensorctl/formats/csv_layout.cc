#include "client/tensorctl/formats/csv_layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <span>
#include <string>

#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/csv_header.h"
#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr std::size_t kMostHeadings = 100;

// A table cut up at one separator.
struct Grid {
  char separator;
  std::vector<CsvRow> headings;
  std::size_t first_line = 1;  // That may hold data.
  std::vector<CsvRow> data;
};

std::optional<char> TakeDeclaredSeparator(std::vector<Record>& records) {
  const auto first = std::ranges::find_if_not(records, &Record::is_blank);
  const auto separator = first == records.end() ? std::nullopt : DeclaredSeparator(first->text);
  if (separator) records.erase(records.begin(), first + 1);
  return separator;
}

bool IsEmptyRow(const CsvRow& row) { return row.filled() == 0 && row.text != R"("")"; }

void DropEmptyRowsAround(Grid& grid) {
  std::vector<CsvRow>& data = grid.data;
  while (!data.empty() && IsEmptyRow(data.back())) data.pop_back();
  if (grid.headings.empty() || grid.headings.back().filled() == 1) {
    data.erase(data.begin(), std::ranges::find_if_not(data, IsEmptyRow));
  }
}

// A spreadsheet writes a blank row as bare separators, and so does pandas a sample whose values are all missing.
void SettleEmptyRows(std::vector<CsvRow>& data, const FileOptions& options) {
  if (options.skip_empty_rows) std::erase_if(data, IsEmptyRow);
  const auto empty = std::ranges::find_if(data, IsEmptyRow);
  if (empty != data.end() && !options.missing) RefuseEmptyRow(*empty);
}

// In a single column, an empty cell is a blank line. Those that end the text are no cells, unless `lines=` has them.
void RestoreEmptyCells(Grid& grid, std::span<const Record> lines, const FileOptions& options) {
  const bool end_is_given = options.lines && options.lines->last != Range::kOpen;
  const std::size_t last_line = end_is_given ? options.lines->last : grid.data.back().line;
  grid.data.clear();
  for (const Record& record : lines) {
    if (record.line >= grid.first_line && record.line <= last_line) grid.data.emplace_back(record, grid.separator);
  }
  SettleEmptyRows(grid.data, options);
}

Grid Cut(std::span<const Record> records, char separator, const FileOptions& options) {
  std::vector<CsvRow> filled;
  for (const Record& record : records) {
    if (options.lines ? record.line >= options.lines->first : filled.size() == kMostHeadings) break;
    if (CsvRow row(record, separator); row.filled() > 0) filled.push_back(std::move(row));
  }
  if (!options.lines) filled.erase(filled.begin() + static_cast<std::ptrdiff_t>(CountHeadings(filled)), filled.end());

  Grid grid{.separator = separator, .headings = std::move(filled)};
  if (!grid.headings.empty()) grid.first_line = grid.headings.back().line + 1;
  if (options.lines) grid.first_line = options.lines->first;
  for (const Record& record : records) {
    if (record.line >= grid.first_line) grid.data.emplace_back(record, separator);
  }
  DropEmptyRowsAround(grid);
  SettleEmptyRows(grid.data, options);
  if (grid.data.empty()) {
    Refuse("it has no rows of numbers{}; for text, add :dtype=string to the file's name",
           options.lines ? " in those lines" : "");
  }
  return grid;
}

// A comma or a space may also be within a number, as in `1,5` and `1 234`.
bool IsOneColumn(const Grid& grid, const FileOptions& options, const std::optional<Shape>& wanted) {
  if ((grid.separator != ',' && grid.separator != ' ') || !options.columns.empty()) return false;
  const auto all_are_numbers = [&](char mark) {
    return options.decimal_mark.value_or(mark) == mark && std::ranges::all_of(grid.data, [&](const CsvRow& row) {
             return NumberSpelled(Trimmed(row.text), mark) || (row.cells.size() == 1 && MeansMissing(row[0]));
           });
  };
  if (!all_are_numbers('.') && !all_are_numbers(',')) return false;
  const CsvRow& widest = *std::ranges::max_element(grid.data, {}, &CsvRow::width);
  if (widest.width() <= 1 || options.decimal_mark == grid.separator) return true;

  // `a,b` names two columns, but `Weight, kg` and `Net weight` may name one.
  if (grid.separator == ',' && !grid.headings.empty()) {
    const CsvRow& header = grid.headings.back();
    if (header.width() == widest.width() && header.text.find(", ") == std::string_view::npos) return false;
  }
  const bool fits_one = FitShape(grid.data.size(), 1, wanted).has_value();
  const bool fits_more = FitShape(grid.data.size(), widest.width(), wanted).has_value();
  if (fits_one != fits_more) return fits_one;
  Refuse("line {}: {} could be one number or {}; add :separator=none or :separator={} to the file's name", widest.line,
         Quoted(Trimmed(widest.text)), widest.width(), NameOfSeparator(grid.separator));
}

// `1,05,2,30` is more likely two numbers than four.
void CheckCommasSeparate(const Grid& grid) {
  const auto looks_cut = [](std::string_view left, std::string_view right) {
    return NumberIn<std::int64_t>(left) && right.size() > 1 && right[0] == '0' && IsDigit(right[1]);
  };
  for (const CsvRow& row : grid.data) {
    const auto cut = std::ranges::adjacent_find(row.cells, looks_cut);
    if (cut == row.cells.end()) continue;
    Refuse(
        "line {}: '{},{}' could be one number or 2; save it with semicolons between the cells, or add :separator=comma "
        "to the file's name",
        row.line, cut[0], cut[1]);
  }
}

// Separators at the ends of lines make no column, unless the header names one there.
std::size_t WidthOf(const Grid& grid) {
  const CsvRow& first = grid.data.front();
  std::size_t width = 1;
  for (const CsvRow& row : grid.data) width = std::max(width, std::min(row.width(), first.cells.size()));
  if (!grid.headings.empty() && grid.headings.back().width() <= first.cells.size()) {
    width = std::max(width, grid.headings.back().width());
  }
  for (const CsvRow& row : grid.data) {
    if (row.cells.size() >= width && row.width() <= width) continue;
    Refuse("line {}: the number of cells is {}, but {} in line {}; mend one of them, or choose the data with :lines=",
           row.line, row.width(), width, first.line);
  }
  return width;
}

// A last heading of another width is a title, unless it looks like a header that the data do not fit.
const CsvRow* HeaderOf(const Grid& grid, std::size_t width, const FileOptions& options) {
  if (grid.headings.empty()) return nullptr;
  const CsvRow& last = grid.headings.back();
  if (last.width() == width) return &last;
  const bool one_short = last.width() + 1 == width;
  if (options.lines || last.filled() == 1 || (grid.separator == ' ' && !one_short)) return nullptr;
  Refuse(
      "line {}: the header has {} names, but line {} has {} cells; if these are right, add :lines={}- to the file's "
      "name{}",
      last.line, last.width(), grid.data.front().line, width, last.line + 1,
      one_short ? ", and :columns=2- if the first is an index" : "");
}

// What `lines=` skips may end in rows of data, below the header that has the names.
const CsvRow* HeaderWithNames(const Grid& grid, const CsvRow* last_heading, std::size_t width) {
  const std::size_t count = CountHeadings(grid.headings);
  const bool is_higher = count > 0 && count < grid.headings.size() && grid.headings[count - 1].width() == width;
  return is_higher ? &grid.headings[count - 1] : last_heading;
}

// Leaves out an empty margin on the left, and an index.
std::vector<std::size_t> ColumnsOfData(const Grid& grid, const CsvRow* header, std::size_t width) {
  std::size_t first = header == nullptr ? width - 1 : header->indent();
  for (const CsvRow& row : grid.data) first = std::min(first, row.indent());
  if (header != nullptr && first + 1 < width && ((*header)[first].empty() || (*header)[first] == "Unnamed: 0")) {
    CheckIsIndex(grid.data, first++);
  }
  std::vector<std::size_t> columns;
  for (std::size_t column = first; column < width; ++column) columns.push_back(column);
  return columns;
}

// The nearest row above the data that names its columns. With `lines=`, rows of data may come between. Failing that it
// is the nearest such comment, since NumPy writes its header as one.
std::vector<std::string> NamesAbove(const Grid& grid, std::span<const Record> comments, std::size_t width,
                                    std::span<const std::size_t> columns) {
  const auto is_header = [&](const CsvRow& row) { return row.width() == width && NamesAnyOf(row, columns); };
  const auto names_in = [&](const CsvRow& row) {
    const auto cells = std::span(row.cells).first(width);
    return std::vector<std::string>(cells.begin(), cells.end());
  };
  for (const CsvRow& row : std::views::reverse(grid.headings)) {
    if (is_header(row)) return names_in(row);
  }
  for (const Record& comment : std::views::reverse(comments)) {
    if (const CsvRow row(comment, grid.separator); row.line < grid.data.front().line && is_header(row)) {
      return names_in(row);
    }
  }
  return {};
}

}  // namespace

std::vector<std::size_t> ChosenColumns(const std::vector<std::string>& choices, const CsvRow* header,
                                       std::size_t width) {
  std::vector<std::size_t> columns;
  const auto names = header == nullptr ? std::span<const std::string_view>() : std::span(header->cells).first(width);
  for (const std::string& choice : choices) {
    const auto matches = std::ranges::count(names, Trimmed(choice));
    if (const auto range = RangeIn(choice)) {
      const std::size_t last = range->last == Range::kOpen ? std::max(width, range->first) : range->last;
      if (last > width) Refuse("it has no column {}; the last is {}", last, width);
      for (std::size_t column = range->first; column <= last; ++column) columns.push_back(column - 1);
    } else if (NumberIn<std::size_t>(choice) || (matches != 1 && names.empty())) {
      Refuse("it has no column '{}'; give numbers from 1 to {}", choice, width);
    } else if (matches != 1) {
      Refuse("line {}: {} columns are named '{}'; the names are {}", header->line, matches, choice,
             fmt::join(names, ", "));
    } else {
      columns.push_back(std::ranges::find(names, Trimmed(choice)) - names.begin());
    }
  }
  return columns;
}

CsvLayout FindLayout(std::string_view text, const FileOptions& options, const std::optional<Shape>& wanted) {
  Records all = SplitRecords(text);
  std::optional<char> given = TakeDeclaredSeparator(all.lines);
  if (options.separator) given = options.separator;
  const Range lines = options.lines.value_or(Range());
  std::vector<Record> records;
  std::ranges::copy_if(all.lines, std::back_inserter(records),
                       [&](const Record& record) { return record.line <= lines.last && !record.is_blank(); });

  const std::span chosen(std::ranges::lower_bound(records, lines.first, {}, &Record::line), records.end());
  Grid grid = Cut(records, given ? *given : GuessSeparator(chosen), options);
  if (!given && IsOneColumn(grid, options, wanted)) grid = Cut(records, kNoSeparator, options);

  const std::size_t width = WidthOf(grid);
  const CsvRow* header = HeaderOf(grid, width, options);
  if (!given && grid.separator == ',' && header == nullptr && options.columns.empty()) CheckCommasSeparate(grid);
  std::vector<std::size_t> columns =
      options.columns.empty()
          ? ColumnsOfData(grid, header, width)
          : ChosenColumns(options.columns, options.lines ? HeaderWithNames(grid, header, width) : header, width);
  if (!options.lines) {
    CheckHeadings(grid.headings, grid.data, width);
    if (header == nullptr) CheckFirstRowIsData(grid.data, columns, grid.separator);
  }
  if (width == 1) RestoreEmptyCells(grid, all.lines, options);
  std::vector<std::string> names = NamesAbove(grid, all.comments, width, columns);
  return {grid.separator, std::move(grid.data), std::move(columns), std::move(names)};
}

std::optional<Shape> FitShape(std::size_t rows, std::size_t columns, const std::optional<Shape>& wanted) {
  if (!wanted) return std::nullopt;
  if (wanted->empty()) return rows * columns == 1 ? wanted : std::nullopt;
  if (wanted->size() == 1 && rows == 1) std::swap(rows, columns);

  Shape row(wanted->begin() + 1, wanted->end());
  if (const auto unknown = std::ranges::find(row, kUnknownSize); unknown != row.end()) {
    *unknown = 1;
    if (std::ranges::min(row) <= 0) return std::nullopt;
    *unknown = static_cast<std::int64_t>(columns / ElementCount(row));
  }
  const auto count = static_cast<std::int64_t>(rows);
  if (ElementCount(row) != columns) return std::nullopt;
  if (wanted->front() != kUnknownSize && wanted->front() != count) return std::nullopt;
  row.insert(row.begin(), count);
  return row;
}

}  // namespace tensord::ctl
