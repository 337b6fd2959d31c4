#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

// Cuts the text of a table into rows and cells, which borrow it.
namespace tensord::ctl {

struct Record {
  bool is_blank() const;

  std::size_t line;       // From 1.
  std::string_view text;  // It spans several lines if a quoted cell does.
};

struct Records {
  std::vector<Record> lines;     // The blank ones too.
  std::vector<Record> comments;  // Without their `#`.
};

// The position of the quote that closes the one at `opening`, or npos. Two quotes in a row stand for one.
std::size_t ClosingQuote(std::string_view text, std::size_t opening);

std::size_t CountLineEnds(std::string_view text);

// That of the line by which Excel is told the separator: `sep=;`.
std::optional<char> DeclaredSeparator(std::string_view line);

// Throws InvalidArgumentError for a quote that is not closed.
Records SplitRecords(std::string_view text);

struct CsvRow : Record {
  // A space as `separator` stands for any run of spaces and tabs. Spaces around the cells are left out.
  CsvRow(const Record& record, char separator);
  CsvRow(const Record& record, std::vector<std::string_view> its_cells) : Record(record), cells(std::move(its_cells)) {}

  // Empty beyond the last.
  std::string_view operator[](std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
  // Up to the last cell that is not empty.
  std::size_t width() const;
  // How many cells are not empty.
  std::size_t filled() const;
  // How many empty cells it starts with.
  std::size_t indent() const;

  std::vector<std::string_view> cells;  // Without their quotes.
};

// The one that puts the most of the first records into numbers. It is kNoSeparator for a single column.
char GuessSeparator(std::span<const Record> records);

}  // namespace tensord::ctl
