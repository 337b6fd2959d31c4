#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "tensord/array.h"

// The bytes of a .npy file, wherever they are kept.
namespace tensord::internal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Gives the next bytes: as many as it is asked for, or all that are left.
using ByteSource = std::function<std::string(std::size_t)>;
using ByteSink = std::function<void(std::string_view)>;

// Throws InvalidArgumentError.
Array ReadNpy(const ByteSource& read);

// `array` is dense. bfloat16 is widened to float32. Throws InvalidArgumentError for a string that ends in NUL.
void WriteNpy(const Array& array, const ByteSink& put);

}  // namespace tensord::internal
