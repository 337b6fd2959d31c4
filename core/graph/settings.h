#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor/dtype.h"

namespace tensord::core {

enum class DataFormat : uint8_t { kChannelsLast, kChannelsFirst };

// The session settings that ops read. They bind when an op is called, not when it is evaluated.
struct Settings {
  DType floatx = DType::kFloat32;
  double epsilon = 1e-7;
  DataFormat image_data_format = DataFormat::kChannelsLast;

  bool operator==(const Settings&) const = default;
};

// The parsers throw Error(kInvalidArgument).
DType ParseFloatx(std::string_view name);
DataFormat ParseDataFormat(std::string_view name);  // In any case.
std::string_view Name(DataFormat format);

}  // namespace tensord::core
