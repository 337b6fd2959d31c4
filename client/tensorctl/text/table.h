#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tensord/tensor.h"

namespace tensord::ctl {

using Row = std::vector<std::string>;

// A line for each row, with the columns lined up.
std::string Table(const std::vector<Row>& rows);

// A line for each tensor: `w  float32  (2, 3)  variable`.
std::string Table(const std::vector<TensorInfo>& tensors);

// "1 variable", "2 variables".
std::string Counted(std::int64_t count, std::string_view noun);

}  // namespace tensord::ctl
