#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/csv_layout.h"
#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/file_options.h"

// Which columns of a table go where, by the names in its header.
namespace tensord::ctl {

using Columns = std::vector<std::size_t>;

// Whether a column with this heading is, or is a part of, what has that name: `Age` of age, and `pixel_7` of pixel.
bool IsColumnOf(std::string_view heading, std::string_view name);

// Those that the header gives to `destination`. Empty if it has none, or not as many as the shape takes.
Columns FittingColumns(const CsvLayout& layout, const Destination& destination);

// The columns of each destination. The inputs choose among `layout.columns`; a single input that has none of its own
// takes all that are not targets. Throws InvalidArgumentError, which names what is missing.
std::vector<Columns> AssignColumns(const CsvLayout& layout, const Destinations& destinations,
                                   const FileOptions& options);

// Whether it has a single element for each sample.
bool TakesOneColumn(const Destination& destination);

}  // namespace tensord::ctl
