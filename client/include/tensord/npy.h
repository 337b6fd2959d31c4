#pragma once

#include <filesystem>

#include "tensord/array.h"

namespace tensord {

// Reads a NumPy file of any format version, byte order and memory order. Throws NotFoundError if it is missing, and
// InvalidArgumentError if it is damaged or holds a type that has no dtype. NumPy's str becomes UTF-8.
Array LoadNpy(const std::filesystem::path& path);

// Writes a dense array. The file appears whole or not at all. NumPy has no bfloat16, so that is widened to float32.
// Strings are saved as str if all are UTF-8, and else as bytes; one that ends in NUL throws InvalidArgumentError.
void SaveNpy(const std::filesystem::path& path, const Array& array);

}  // namespace tensord
