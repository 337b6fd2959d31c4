#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/csv_rows.h"
#include "client/tensorctl/formats/file_options.h"
#include "tensord/shape.h"

namespace tensord::ctl {

// Where the values are in the text of a table, which it borrows.
struct CsvLayout {
  char separator;
  std::vector<CsvRow> rows;          // Those of data; there is at least one.
  std::vector<std::size_t> columns;  // Likewise, counted from 0.
  std::vector<std::string> header;   // A name for each column of the text, or none at all.
};

// Those that `columns=` picks, counted from 0. Throws InvalidArgumentError.
std::vector<std::size_t> ChosenColumns(const std::vector<std::string>& choices, const CsvRow* header,
                                       std::size_t width);

// For a table of numbers. `wanted` is the shape of where it goes. Throws InvalidArgumentError if there is no layout, or
// more than one.
CsvLayout FindLayout(std::string_view text, const FileOptions& options, const std::optional<Shape>& wanted);

// `wanted` with its unknown sizes filled in, if a table of that size can have it.
std::optional<Shape> FitShape(std::size_t rows, std::size_t columns, const std::optional<Shape>& wanted);

}  // namespace tensord::ctl
