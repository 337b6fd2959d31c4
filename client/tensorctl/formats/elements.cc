#include "client/tensorctl/formats/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "client/src/base/refuse.h"
#include "client/src/values/byte_size.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using enum Number::Kind;

constexpr long double kExactInDouble = 0x1p53L;

// Calls `visit` with each position and its number until that returns false.
void VisitNumbers(const Elements& elements, const auto& visit) {
  const std::size_t count = ElementCount(elements.shape);
  std::size_t position = 0;
  try {
    while (position < count && visit(position, elements.number(position))) ++position;
  } catch (const InvalidArgumentError& error) {
    Refuse("{}: {}", elements.place(position), error.what());
  }
}

template <std::integral T>
bool InRange(long double value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

DType InferDType(const Elements& elements, DType floatx) {
  std::optional<Number::Kind> widest;
  long double least = 0;
  long double greatest = 0;
  VisitNumbers(elements, [&](std::size_t, const Number& number) {
    widest = std::max(widest.value_or(kBool), number.kind);
    least = std::min(least, number.value);
    greatest = std::max(greatest, number.value);
    return widest != kReal;
  });
  if (widest == kBool) return DType::kBool;
  if (widest != kWhole) return floatx;
  if (InRange<std::int32_t>(least) && InRange<std::int32_t>(greatest)) return DType::kInt32;
  return least < 0 || InRange<std::int64_t>(greatest) ? DType::kInt64 : DType::kUInt64;
}

// A whole number may be rounded only to a dtype that someone has `chosen`.
template <class T>
T Convert(const Number& number, bool chosen) {
  const long double value = number.value;
  const std::string_view dtype = ToString(DTypeOf<T>());
  if constexpr (std::integral<T>) {
    if (value != std::trunc(value) || !InRange<T>(value)) {
      Refuse("{} cannot hold {}; correct it, or read the file with another :dtype=", dtype,
             number.kind == kReal ? fmt::format("{}", static_cast<double>(value)) : fmt::format("{:.0f}", value));
    }
    if (number.kind == kReal && std::abs(value) >= kExactInDouble) {
      Refuse("{:g} has a point or an exponent, and so may have lost digits; write it as a whole number", value);
    }
    return static_cast<T>(value);
  } else {
    const auto rounded = static_cast<T>(static_cast<double>(value));
    const auto kept = static_cast<double>(rounded);
    if (std::isinf(kept) && !std::isinf(value)) Refuse("{:g} is too large for {}", value, dtype);
    if (!chosen && number.kind == kWhole && (kept != value || !InRange<std::uint64_t>(std::abs(value)))) {
      Refuse("{} would round the whole number {:.0f}; add :dtype={} to the file's name to allow that{}", dtype, value,
             dtype, std::abs(value) <= kExactInDouble ? ", or :dtype=float64 to keep it" : "");
    }
    return rounded;
  }
}

}  // namespace

Array ToArray(const Elements& elements, const Destination& destination) {
  const DType dtype = destination.dtype ? *destination.dtype : InferDType(elements, destination.floatx);
  std::string bytes(internal::ByteSize(dtype, elements.shape), '\0');
  VisitDType(dtype, [&]<class T>(T) {
    VisitNumbers(elements, [&](std::size_t position, const Number& number) {
      const T element = Convert<T>(number, destination.dtype.has_value());
      std::memcpy(&bytes[position * sizeof(T)], &element, sizeof(T));
      return true;
    });
  });
  return {dtype, elements.shape, std::move(bytes)};
}

Number ReadNumber(std::string_view text, char decimal_mark, const FileOptions& options) {
  if (const auto number = NumberSpelled(text, decimal_mark)) return *number;
  if (!MeansMissing(text)) Refuse("{} is not a number", Quoted(text));
  if (options.missing) return *options.missing;
  Refuse("the value is missing{}; fill it in, or add such as :missing=nan to the file's name",
         text.empty() ? "" : fmt::format(" ({})", text));
}

std::size_t ElementCount(const Shape& shape) { return internal::ByteSize(DType::kUInt8, shape); }

std::string Quoted(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  std::size_t length = std::min(text.size(), kLongest);
  while (length < text.size() && length < kLongest + 3 && (text[length] & 0xC0) == 0x80) ++length;  // Within UTF-8.
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

}  // namespace tensord::ctl
