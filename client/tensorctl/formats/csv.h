#pragma once

#include <string>
#include <string_view>

#include "client/tensorctl/formats/column_pairing.h"
#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/file_options.h"
#include "tensord/array.h"

namespace tensord::ctl {

// Reads a table as people save it. What could be read in two ways throws InvalidArgumentError, with the line and the
// option that settles it.
Array ReadCsv(std::string_view text, const FileOptions& options, const Destination& destination,
              ColumnPairing& pairing);

// A line for each step along the first axis of a dense array.
std::string WriteCsv(const Array& array, char separator);

}  // namespace tensord::ctl
