#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/csv_layout.h"
#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/file_options.h"
#include "client/tensorctl/formats/row_scanner.h"

namespace tensord::ctl {

// A table whose cells may be any text. Numbers do not tell its header and its separator, so the names that are sought
// in it do. It borrows all that it is given.
class TextTable {
 public:
  // In `plain` text without a header, a line is one cell, quotes and all. Throws InvalidArgumentError.
  TextTable(std::string_view text, bool plain, const FileOptions& options, const Destinations& destinations);
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;

  // Its columns are those of `columns=`, or else all but an index.
  CsvLayout& layout() { return layout_; }

 private:
  struct Header {
    CsvRow row;
    char separator;
    bool is_first;  // No title is above it.
  };

  std::vector<CsvRow> FirstRows(char separator);
  std::optional<Header> FindHeader(std::string_view separators);
  std::optional<Header> FindHeader();
  Dialect DialectOf(const Header& header);
  Dialect DialectWithoutHeader();
  void ReadRows(RowScanner scanner);
  void CheckWidths(std::size_t width, std::size_t line) const;
  void CheckFirstRowIsData() const;

  Record text_;
  bool plain_;
  const FileOptions& options_;
  const Destinations& destinations_;
  std::optional<char> separator_;  // If it is given.
  std::deque<std::string> spare_;
  CsvLayout layout_{};
};

}  // namespace tensord::ctl
