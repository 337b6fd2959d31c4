#include "core/graph/settings.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {

DType ParseFloatx(std::string_view name) {
  for (const DType dtype : kAllDTypes) {
    if (IsFloat(dtype) && Name(dtype) == name) return dtype;
  }
  throw InvalidArgument("floatx cannot be {}; use float16, bfloat16, float32 or float64", Quoted(name));
}

DataFormat ParseDataFormat(std::string_view name) {
  const auto lower = [](unsigned char c) { return static_cast<char>(std::tolower(c)); };
  for (const DataFormat format : {DataFormat::kChannelsLast, DataFormat::kChannelsFirst}) {
    if (std::ranges::equal(name, Name(format), {}, lower)) return format;
  }
  throw InvalidArgument("unknown data format {}; use channels_last or channels_first", Quoted(name));
}

Precision ParsePrecision(std::string_view name) {
  for (const Precision precision : {Precision::kFloat32, Precision::kBFloat16, Precision::kInt8}) {
    if (Name(precision) == name) return precision;
  }
  throw InvalidArgument("unknown precision {}; use float32, bfloat16 or int8", Quoted(name));
}

std::string_view Name(Precision precision) {
  return precision == Precision::kInt8 ? "int8" : precision == Precision::kBFloat16 ? "bfloat16" : "float32";
}

std::string_view Name(DataFormat format) {
  return format == DataFormat::kChannelsLast ? "channels_last" : "channels_first";
}

}  // namespace tensord::core
