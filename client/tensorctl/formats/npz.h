#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/tensorctl/formats/file_options.h"
#include "tensord/array.h"

// NumPy's archive: a zip file of .npy files.
namespace tensord::ctl {

// Reads the member that `options` choose. Throws InvalidArgumentError.
Array ReadNpz(std::string_view archive, const FileOptions& options);

// Stores each of the dense `arrays` under its name, uncompressed as numpy.savez does.
std::string WriteNpz(std::span<const std::string> names, std::span<const Array> arrays);

}  // namespace tensord::ctl
