#pragma once

#include <cstddef>
#include <span>
#include <string_view>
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

// Throws InvalidArgumentError for a quote that is not closed.
Records SplitRecords(std::string_view text);

struct CsvRow : Record {
  // A space as `separator` stands for any run of spaces and tabs.
  CsvRow(const Record& record, char separator);

  // Empty beyond the last.
  std::string_view operator[](std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
  // Up to the last cell that is not empty.
  std::size_t width() const;
  // How many cells are not empty.
  std::size_t filled() const;
  // How many empty cells it starts with.
  std::size_t indent() const;

  std::vector<std::string_view> cells;  // Without their quotes, and the spaces around them.
};

// The one that puts the most of the first records into numbers. It is kNoSeparator for a single column.
char GuessSeparator(std::span<const Record> records);

}  // namespace tensord::ctl
