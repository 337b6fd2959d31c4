#pragma once

#include <string>
#include <string_view>

#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/file_options.h"
#include "tensord/array.h"

namespace tensord::ctl {

// Reads a number, nested arrays, a Tensor message, or a member of an object or a response that is one of these. Throws
// InvalidArgumentError, with the place.
Array ReadJson(std::string_view text, const FileOptions& options, const Destination& destination);

// A Tensor message, on one line.
std::string WriteJson(const Array& array);

}  // namespace tensord::ctl
