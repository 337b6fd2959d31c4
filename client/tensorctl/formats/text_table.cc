#include "client/tensorctl/formats/text_table.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <span>
#include <utility>

#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/column_names.h"
#include "client/tensorctl/formats/csv_header.h"
#include "client/tensorctl/formats/number.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr std::string_view kTextSeparators = ",;\t|";
constexpr std::size_t kRowsSearched = 30;

// Unless it is in quotes, as an empty string may be.
bool HasOnlyBlanks(const CsvRow& row) {
  return row.text.find('"') == std::string_view::npos &&
         std::ranges::all_of(row.cells, [](std::string_view cell) { return Trimmed(cell).empty(); });
}

bool LooksLikeHeading(std::string_view cell) {
  return !cell.empty() && IsAsciiLetter(cell.front()) && std::ranges::all_of(cell, IsNameCharacter);
}

// Sentences have commas too. So the rows must start with headings, or have one width: all of `fewest` or more, or most
// of them below a title.
bool LookLikeTable(std::span<const CsvRow> rows, std::size_t fewest) {
  if (rows.size() < fewest) return false;
  const CsvRow& first = rows.front();
  if (first.cells.size() > 1 && first.text.find(' ') == std::string_view::npos &&
      std::ranges::all_of(first.cells, LooksLikeHeading)) {
    return true;
  }
  const std::size_t width = rows.back().cells.size();
  const auto differs = [&](const CsvRow& row) { return row.cells.size() != width; };
  const std::size_t alike = std::ranges::find_if(rows.rbegin(), rows.rend(), differs) - rows.rbegin();
  return width > 1 && (alike == rows.size() || (alike > 2 && 2 * alike > rows.size()));
}

// Otherwise the table may do without a header.
bool NeedsNames(const Destinations& destinations, const FileOptions& options) {
  return destinations.size() > 1 || options.chooses_by_name();
}

// How many of the destinations, and of the names in `columns=`, the row has a heading for.
std::ptrdiff_t CountSought(const CsvRow& row, const Destinations& destinations, const FileOptions& options) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(row.cells, [&](std::string_view cell) { return IsWord(cell, Trimmed(name)); });
  };
  const auto has_part = [&](std::string_view name) {
    return std::ranges::any_of(row.cells, [&](std::string_view cell) { return IsColumnOf(cell, name); });
  };
  const auto is_named = [&](const Destination& each) {
    return TakesOneColumn(each) ? std::ranges::any_of(each.names, has) : std::ranges::any_of(each.names, has_part);
  };
  return std::ranges::count_if(destinations.inputs, is_named) + std::ranges::count_if(destinations.targets, is_named) +
         std::ranges::count_if(options.columns,
                               [&](const std::string& choice) { return !RangeIn(choice) && has(choice); });
}

std::vector<std::size_t> AllButIndex(const std::vector<std::string>& header, std::size_t width) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < width; ++column) {
    const bool is_index = !header.empty() && (header[column].empty() || header[column] == "Unnamed: 0");
    if (!is_index || !columns.empty() || column + 1 == width) columns.push_back(column);
  }
  return columns;
}

}  // namespace

TextTable::TextTable(std::string_view text, bool plain, const FileOptions& options, const Destinations& destinations)
    : text_{1, text}, plain_(plain), options_(options), destinations_(destinations) {
  RowScanner lines(text_, {.separator = kNoSeparator, .quoting = false}, spare_);
  // Where no header must follow, that line in quotes is how such a string is written.
  if (!text.starts_with('"') || NeedsNames(destinations, options)) separator_ = DeclaredSeparator(lines.Next().text);
  if (separator_) text_ = lines.rest();
  if (options.separator) separator_ = options.separator;

  const std::optional<Header> header = FindHeader();
  const Dialect dialect = header ? DialectOf(*header) : DialectWithoutHeader();
  layout_.separator = dialect.separator;
  const Record start = header ? Record{header->row.line, text.substr(header->row.text.data() - text.data())} : text_;
  RowScanner scanner(start, dialect, spare_);
  if (header) scanner.Next();
  ReadRows(scanner);

  const CsvRow& first = header ? header->row : layout_.rows.front();
  const std::size_t width = header ? first.width() : first.cells.size();
  if (header) layout_.header.assign(first.cells.begin(), first.cells.begin() + static_cast<std::ptrdiff_t>(width));
  // That the names are missing says more than whatever else is wrong.
  if (header || !NeedsNames(destinations, options)) CheckWidths(width, first.line);
  if (!header && options.chooses_by_name()) {
    Refuse(
        "it has no column named '{}', and it starts with {}; choose by the names in its header, or by numbers from 1",
        *std::ranges::find_if_not(options.columns,
                                  [](const std::string& choice) { return RangeIn(choice).has_value(); }),
        Quoted(first.text));
  }
  layout_.columns = options.columns.empty() ? AllButIndex(layout_.header, width)
                                            : ChosenColumns(options.columns, header ? &first : nullptr, width);
  if (!header && !NeedsNames(destinations, options)) CheckFirstRowIsData();
}

// Those that are not blank, up to one that this separator leaves with a stray quote.
std::vector<CsvRow> TextTable::FirstRows(char separator) {
  std::vector<CsvRow> rows;
  RowScanner scanner(text_, {.separator = separator, .padded = true}, spare_);
  try {
    while (!scanner.done() && rows.size() < kRowsSearched) {
      if (CsvRow row = scanner.Next(); !HasOnlyBlanks(row)) rows.push_back(std::move(row));
    }
  } catch (const InvalidArgumentError&) {
    return rows;
  }
  return rows;
}

// The earliest of the rows that have the most of what is sought.
std::optional<TextTable::Header> TextTable::FindHeader(std::string_view separators) {
  std::optional<Header> best;
  std::ptrdiff_t most = 0;
  for (const char separator : separators) {
    const std::vector<CsvRow> rows = FirstRows(separator);
    for (const CsvRow& row : rows) {
      const std::ptrdiff_t count = CountSought(row, destinations_, options_);
      if (count < most || (count == most && (!best || row.line >= best->row.line))) continue;
      most = count;
      best = Header{row, separator, &row == rows.data()};
    }
  }
  return best;
}

std::optional<TextTable::Header> TextTable::FindHeader() {
  std::optional<Header> header = FindHeader(separator_ ? std::string_view(&*separator_, 1) : kTextSeparators);
  if (NeedsNames(destinations_, options_)) return header || separator_ ? header : FindHeader(" ");

  // Here a row with the name in it may also be data.
  if (!header || (options_.lines && header->row.line >= options_.lines->first)) return std::nullopt;
  if (header->is_first || options_.lines) return header;
  if (plain_ && header->separator != '\t') return std::nullopt;
  if (header->row.filled() == 1) {
    RefuseDoubtful(header->row, "could be a header below a title, or text like the lines above");
  }
  return header;
}

Dialect TextTable::DialectOf(const Header& header) {
  if (header.row.cells.size() == 1) return {.separator = kNoSeparator};
  // Where the header is `a, b, c`, the spaces belong to the separators.
  const CsvRow exact = RowScanner(header.row, {.separator = header.separator}, spare_).Next();
  const auto is_spaced = [](std::string_view cell) { return cell.empty() || cell.starts_with(' '); };
  return {.separator = header.separator,
          .padded = exact.width() > 1 && std::ranges::all_of(exact.cells | std::views::drop(1), is_spaced)};
}

Dialect TextTable::DialectWithoutHeader() {
  const bool wants_lines =
      options_.columns.empty() && (TakesOneColumn(destinations_[0]) || (plain_ && !destinations_[0].shape));
  if (plain_ && separator_.value_or(wants_lines ? kNoSeparator : '\t') == kNoSeparator) {
    return {.separator = kNoSeparator, .quoting = false};
  }
  if (separator_) return {.separator = *separator_};
  for (const char separator : kTextSeparators) {
    if (LookLikeTable(FirstRows(separator), wants_lines ? 2 : 1)) return {.separator = separator};
  }
  return {.separator = kNoSeparator, .quoting = !NeedsNames(destinations_, options_)};
}

// In a single column a blank line is an empty string, so that each line has its result. Those at the end are not.
void TextTable::ReadRows(RowScanner scanner) {
  const bool has_one_column = layout_.separator == kNoSeparator;
  const Range lines = options_.lines.value_or(Range());
  std::vector<CsvRow>& rows = layout_.rows;
  while (!scanner.done() && scanner.rest().line <= lines.last) {
    CsvRow row = scanner.Next();
    const bool is_skipped =
        HasOnlyBlanks(row) && (options_.skip_empty_rows || (!has_one_column && row.cells.size() == 1));
    if (row.line >= lines.first && !is_skipped) rows.push_back(std::move(row));
  }
  while (!rows.empty() && HasOnlyBlanks(rows.back())) rows.pop_back();
  if (rows.empty()) Refuse("it has no rows of data{}", options_.lines ? " in those lines" : "");
  if (has_one_column || options_.missing) return;
  if (const auto empty = std::ranges::find_if(rows, HasOnlyBlanks); empty != rows.end()) RefuseEmptyRow(*empty);
}

void TextTable::CheckWidths(std::size_t width, std::size_t line) const {
  for (const CsvRow& row : layout_.rows) {
    if (row.cells.size() >= width && row.width() <= width) continue;
    Refuse(
        "line {}: the number of cells is {}, but {} in line {}; put text with a separator or a line break in quotes, "
        "or choose the data with :lines=",
        row.line, row.cells.size(), width, line);
  }
}

// Words above numbers could be a header that lacks the destination's name, and so could one that is found nowhere
// below.
void TextTable::CheckFirstRowIsData() const {
  const std::vector<CsvRow>& rows = layout_.rows;
  const bool is_too_wide = layout_.columns.size() > 1 && TakesOneColumn(destinations_[0]);
  if (options_.lines || rows.size() == 1 || is_too_wide) return;
  if (rows[0].cells.size() > 1 && std::ranges::none_of(rows[0].cells, IsNumber) &&
      std::ranges::any_of(rows[1].cells, IsNumber)) {
    RefuseDoubtful(rows[0], "could be a header");
  }
  if (plain_ || destinations_[0].names.empty()) return;
  const auto is_heading = [&](std::size_t column) {
    const auto repeats_it = [&](const CsvRow& row) { return row[column] == rows.front()[column]; };
    return LooksLikeHeading(rows.front()[column]) && std::ranges::none_of(rows | std::views::drop(1), repeats_it);
  };
  if (std::ranges::all_of(layout_.columns, is_heading)) {
    RefuseDoubtful(rows.front(),
                   fmt::format("could be a header, though not {}", Quoted(destinations_[0].names.front())));
  }
}

}  // namespace tensord::ctl
