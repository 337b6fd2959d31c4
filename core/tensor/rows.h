#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// `count` slices of `values` along its first axis, of which number i is `row_at(i)`. It may wait for room.
Tensor TakeRows(const Tensor& values, int64_t count, FunctionRef<int64_t(int64_t)> row_at, const Resources& resources);

}  // namespace tensord::core
