#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/column_pairing.h"
#include "client/tensorctl/formats/elements.h"
#include "tensord/array.h"

namespace tensord::ctl {

// Reads a .npy, .npz, JSON or CSV file. `file` is a path or `-`, perhaps with options after it. `destination` is asked
// only for text, which has no dtype of its own. Throws an Error that names the file.
Array ReadValue(std::string_view file, const std::function<Destination()>& destination);
// For a file that may meet others.
Array ReadValue(std::string_view file, const std::function<Destination()>& destination, ColumnPairing& pairing);
// A table gives each destination the columns of its name. Any other file gives only one value, for the first.
std::vector<Array> ReadValues(std::string_view file, const std::function<Destinations()>& destinations,
                              ColumnPairing& pairing);

// For an argument that may also be an expression.
bool LooksLikeFile(std::string_view word);

}  // namespace tensord::ctl
