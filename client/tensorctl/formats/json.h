#pragma once

#include <map>
#include <string>
#include <string_view>

#include "client/tensorctl/formats/elements.h"
#include "client/tensorctl/formats/file_options.h"
#include "tensord/array.h"

namespace tensord::ctl {

// Reads a number, a string, nested arrays, a Tensor message, or a member of an object or a response that is one of
// these. Throws InvalidArgumentError, with the place.
Array ReadJson(std::string_view text, const FileOptions& options, const Destination& destination);

// A Tensor message, on one line. Strings are readable `values`, unless one is not UTF-8.
std::string WriteJson(const Array& array);

// For a model that was made with a dict of inputs, their keys by the names of their layers.
std::map<std::string, std::string> KeysOfInputs(std::string_view model_config);

}  // namespace tensord::ctl
