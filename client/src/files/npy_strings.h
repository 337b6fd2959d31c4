#pragma once

#include <functional>
#include <string_view>

#include "client/src/files/npy_header.h"
#include "tensord/array.h"

// NumPy's strings, which are all padded to one width. The functions throw InvalidArgumentError.
namespace tensord::internal {

// `padded` is little-endian and in row-major order.
Array FromPaddedStrings(const NpyHeader& header, std::string_view padded);

// The narrowest that holds `strings`.
NpyHeader HeaderForStrings(const Array& strings);
void PutPaddedStrings(const NpyHeader& header, const Array& strings, const std::function<void(std::string_view)>& put);

}  // namespace tensord::internal
