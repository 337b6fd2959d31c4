#pragma once

#include <span>
#include <string>

#include "client/src/files/npy_format.h"
#include "client/tensorctl/formats/format.h"
#include "tensord/array.h"

namespace tensord::ctl {

// Puts out the bytes of one file. Only .npz uses `names`, and only it takes more values than one. Only JSON takes a
// sparse one.
void WriteValues(Format format, std::span<const std::string> names, std::span<const Array> values,
                 const internal::ByteSink& put);

}  // namespace tensord::ctl
