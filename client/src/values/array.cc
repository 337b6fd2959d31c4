#include "tensord/array.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "client/src/base/refuse.h"
#include "client/src/values/byte_size.h"

namespace tensord {
namespace {

using internal::ByteSize;
using internal::Refuse;

static_assert(std::endian::native == std::endian::little, "elements are read in place from little-endian bytes");

constexpr std::size_t kMaxRank = 64;  // As in NumPy.

using Coordinates = std::span<const std::int64_t>;
using StringLength = std::uint32_t;

void CheckShape(const Shape& shape) {
  if (shape.size() > kMaxRank) Refuse("an array has at most {} axes, not {}", kMaxRank, shape.size());
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    Refuse("an array cannot have shape {}; every size must be 0 or more", ToString(shape));
  }
}

Coordinates CoordinatesOf(std::size_t element, const std::vector<std::int64_t>& indices, const Shape& shape) {
  return Coordinates(indices).subspan(element * shape.size(), shape.size());
}

std::string Spell(Coordinates coordinates) {
  std::string text;
  for (const std::int64_t index : coordinates) text += (text.empty() ? "" : ", ") + std::to_string(index);
  return "[" + text + "]";
}

std::size_t CountOf(const Shape& shape) { return ByteSize(DType::kUInt8, shape); }

std::vector<std::size_t> StartsOfStrings(std::string_view bytes, const Shape& shape) {
  std::vector<std::size_t> starts{0};
  for (StringLength length = 0; starts.back() + sizeof(length) <= bytes.size();) {
    std::memcpy(&length, &bytes[starts.back()], sizeof(length));
    starts.push_back(starts.back() + sizeof(length) + length);
  }
  if (starts.back() != bytes.size() || starts.size() - 1 != CountOf(shape)) {
    Refuse("string {} takes {} elements, each a length of 4 bytes and then that many, which the {} bytes given are not",
           ToString(shape), CountOf(shape), bytes.size());
  }
  return starts;
}

}  // namespace

std::size_t internal::ByteSize(DType dtype, const Shape& shape) {
  CheckShape(shape);
  if (std::ranges::count(shape, 0) > 0) return 0;
  auto bytes = static_cast<std::int64_t>(ItemSize(dtype));
  for (const std::int64_t size : shape) {
    if (__builtin_mul_overflow(bytes, size, &bytes)) Refuse("shape {} has too many elements", ToString(shape));
  }
  return bytes;
}

Array::Array(Storage storage) {
  // A short string keeps its bytes inside itself, where they may not be aligned for the elements.
  if (storage.bytes.size() < sizeof(std::string)) storage.bytes.reserve(sizeof(std::string));
  storage_ = std::make_shared<const Storage>(std::move(storage));
}

Array::Array(DType dtype, Shape shape, std::string bytes) : Array(Checked(dtype, std::move(shape), std::move(bytes))) {}

Array::Storage Array::Checked(DType dtype, Shape shape, std::string bytes) {
  std::vector<std::size_t> starts;
  if (dtype == DType::kString) {
    starts = StartsOfStrings(bytes, shape);
  } else if (const std::size_t needed = ByteSize(dtype, shape); bytes.size() != needed) {
    Refuse("{} {} takes {} elements in {} bytes, but {} bytes were given", ToString(dtype), ToString(shape),
           needed / ItemSize(dtype), needed, bytes.size());
  }
  if (dtype == DType::kBool && bytes.find_first_not_of(std::string_view("\0\1", 2)) != std::string::npos) {
    Refuse("each byte of a bool array must be 0 or 1");
  }
  return {.dtype = dtype, .shape = std::move(shape), .bytes = std::move(bytes), .starts = std::move(starts)};
}

Array::Storage Array::OfStrings(Shape shape, std::span<const std::string_view> strings) {
  if (strings.size() != CountOf(shape)) {
    Refuse("shape {} takes {} strings, but {} were given", ToString(shape), CountOf(shape), strings.size());
  }
  std::size_t total = 0;
  for (const std::string_view text : strings) {
    if (!std::in_range<StringLength>(text.size())) Refuse("a string holds less than 4 GiB; split it");
    total += sizeof(StringLength) + text.size();
  }
  std::string bytes;
  bytes.reserve(total);
  for (const std::string_view text : strings) {
    const auto length = static_cast<StringLength>(text.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  }
  return Checked(DType::kString, std::move(shape), std::move(bytes));
}

std::int64_t Array::size() const {
  if (dtype() == DType::kString) return std::ssize(storage_->starts) - 1;
  return static_cast<std::int64_t>(bytes().size() / ItemSize(dtype()));
}

std::string_view Array::StringAt(std::int64_t position) const& {
  Expect(DType::kString);
  if (position < 0 || position >= size()) Refuse("position {} is outside shape {}", position, ToString(shape()));
  const std::size_t start = storage_->starts[position] + sizeof(StringLength);
  return bytes().substr(start, storage_->starts[position + 1] - start);
}

std::vector<std::string> Array::CopyStrings() const {
  Expect(DType::kString);
  std::vector<std::string> strings;
  strings.reserve(size());
  for (std::int64_t position = 0; position < size(); ++position) strings.emplace_back(StringAt(position));
  return strings;
}

Array Array::Sparse(Shape shape, const std::vector<std::int64_t>& indices, const Array& values) {
  CheckShape(shape);
  if (values.dtype() == DType::kString) Refuse("an array of strings cannot be sparse; give all its elements");
  if (values.sparse() || values.ndim() != 1) Refuse("the values of a sparse array must be dense, with one axis");
  if (indices.size() != values.size() * shape.size()) {
    Refuse("{} values in shape {} need {} coordinates, but {} were given", values.size(), ToString(shape),
           values.size() * shape.size(), indices.size());
  }
  const auto at = [&](std::size_t element) { return CoordinatesOf(element, indices, shape); };
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::ranges::lexicographical_compare, at);
  if (const auto twice = std::ranges::adjacent_find(order, std::ranges::equal, at); twice != order.end()) {
    Refuse("sparse index {} is given twice; add up its values first", Spell(at(*twice)));
  }

  const auto within = [](std::int64_t index, std::int64_t size) { return index >= 0 && index < size; };
  const std::size_t item_size = ItemSize(values.dtype());
  Storage sorted{.dtype = values.dtype(), .sparse = true};
  for (const std::size_t element : order) {
    const Coordinates index = at(element);
    if (!std::ranges::equal(index, shape, within)) {
      Refuse("sparse index {} is outside shape {}", Spell(index), ToString(shape));
    }
    sorted.indices.insert(sorted.indices.end(), index.begin(), index.end());
    sorted.bytes += values.bytes().substr(element * item_size, item_size);
  }
  sorted.shape = std::move(shape);
  return Array(std::move(sorted));
}

Array Array::ToDense() const {
  if (!sparse()) return *this;
  const std::size_t item_size = ItemSize(dtype());
  std::string dense(ByteSize(dtype(), shape()), '\0');
  for (std::int64_t element = 0; element < size(); ++element) {
    const Coordinates index = CoordinatesOf(element, indices(), shape());
    std::int64_t position = 0;
    for (int axis = 0; axis < ndim(); ++axis) position = position * shape()[axis] + index[axis];
    bytes().copy(&dense[position * item_size], item_size, element * item_size);
  }
  return {dtype(), shape(), std::move(dense)};
}

Array Array::operator[](std::int64_t index) const {
  if (sparse()) Refuse("a sparse array cannot be indexed or iterated over; call ToDense first");
  const std::int64_t length = ndim() == 0 ? 0 : shape().front();
  if (index < -length || index >= length) Refuse("index {} is outside shape {}", index, ToString(shape()));
  const auto start_of = [&](std::int64_t step) {
    const auto position = static_cast<std::size_t>(step * (size() / length));
    return dtype() == DType::kString ? storage_->starts[position] : position * ItemSize(dtype());
  };
  if (index < 0) index += length;
  const std::string_view part = bytes().substr(start_of(index), start_of(index + 1) - start_of(index));
  return {dtype(), Shape(shape().begin() + 1, shape().end()), std::string(part)};
}

Array::Iterator Array::begin() const { return Iterator(*this); }

Array::Iterator::Iterator(Array array) : array_(std::move(array)) {
  if (array_.ndim() == 0) Refuse("a scalar has no axis to iterate over; read it with Item");
}

void Array::Expect(DType dtype) const {
  if (dtype != storage_->dtype) {
    Refuse("the array holds {}, not {}; ask for that type{}", ToString(storage_->dtype), ToString(dtype),
           dtype == DType::kString || storage_->dtype == DType::kString ? "" : ", or convert with ToVector");
  }
}

void Array::ExpectOneElement() const {
  if (std::ranges::count(shape(), 1) != ndim()) {
    Refuse("shape {} does not hold exactly one element; index it or reduce it first", ToString(shape()));
  }
}

void Array::ThrowDoesNotFit(const Array& element, DType dtype) {
  Refuse("{} cannot hold {}; ask for a wider or a floating-point type", ToString(dtype), ToString(element));
}

}  // namespace tensord
