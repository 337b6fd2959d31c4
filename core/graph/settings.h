#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor/dtype.h"

namespace tensord::core {

enum class DataFormat : uint8_t { kChannelsLast, kChannelsFirst };

// How far the factors of a float32 product or convolution with weights may be narrowed, where that is faster and safe.
enum class Precision : uint8_t { kFloat32, kBFloat16, kInt8 };

// The settings that ops read. They bind when an op is called, not when it is evaluated.
struct Settings {
  DType floatx = DType::kFloat32;
  double epsilon = 1e-7;
  DataFormat image_data_format = DataFormat::kChannelsLast;
  Precision precision = Precision::kFloat32;  // That of the model that calls the op. The others are the session's.

  bool operator==(const Settings&) const = default;
};

// The parsers throw Error(kInvalidArgument).
DType ParseFloatx(std::string_view name);
DataFormat ParseDataFormat(std::string_view name);  // In any case.
Precision ParsePrecision(std::string_view name);
std::string_view Name(DataFormat format);
std::string_view Name(Precision precision);

}  // namespace tensord::core
