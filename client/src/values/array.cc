#include "tensord/array.h"

#include <algorithm>
#include <bit>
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

Array::Array(DType dtype, Shape shape, std::string bytes)
    : Array(Storage{.dtype = dtype, .shape = std::move(shape), .bytes = std::move(bytes)}) {
  const std::size_t needed = ByteSize(dtype, storage_->shape);
  if (storage_->bytes.size() != needed) {
    Refuse("{} {} takes {} elements in {} bytes, but {} bytes were given", ToString(dtype), ToString(storage_->shape),
           needed / ItemSize(dtype), needed, storage_->bytes.size());
  }
  if (dtype == DType::kBool && storage_->bytes.find_first_not_of(std::string_view("\0\1", 2)) != std::string::npos) {
    Refuse("each byte of a bool array must be 0 or 1");
  }
}

Array Array::Sparse(Shape shape, const std::vector<std::int64_t>& indices, const Array& values) {
  CheckShape(shape);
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
  const std::size_t step = bytes().size() / length;
  const std::string_view part = bytes().substr((index < 0 ? index + length : index) * step, step);
  return {dtype(), Shape(shape().begin() + 1, shape().end()), std::string(part)};
}

Array::Iterator Array::begin() const { return Iterator(*this); }

Array::Iterator::Iterator(Array array) : array_(std::move(array)) {
  if (array_.ndim() == 0) Refuse("a scalar has no axis to iterate over; read it with Item");
}

void Array::Expect(DType dtype) const {
  if (dtype != storage_->dtype) {
    Refuse("the array holds {}, not {}; ask for that type, or convert with ToVector", ToString(storage_->dtype),
           ToString(dtype));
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
