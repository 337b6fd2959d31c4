#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/column_pairing.h"
#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/file_options.h"
#include "tensord/array.h"

namespace tensord::ctl {

// Reads a table as people save it, and gives a value for each destination. `plain` text may also be mere lines of
// strings. What could be read in two ways throws InvalidArgumentError, with the line and the option that settles it.
std::vector<Array> ReadCsv(std::string_view text, bool plain, const FileOptions& options, Destinations destinations,
                           ColumnPairing& pairing);

// A line for each step along the first axis of a dense array. In `plain` text, a single column of strings has no
// quotes, and so one with a line break throws InvalidArgumentError.
std::string WriteCsv(const Array& array, char separator, bool plain = false);

}  // namespace tensord::ctl
