#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensord/dtype.h"
#include "tensord/shape.h"

namespace tensord {

// A value in this process's memory, dense or sparse, with its elements in row-major order. It never changes, so copies
// share their elements and any thread may read it. Whatever does not fit throws InvalidArgumentError.
class Array {
 public:
  class Iterator;

  // A scalar. Here and below the C++ type decides the dtype.
  template <Element T>
  explicit Array(T scalar) : Array(Shape(), {scalar}) {}

  // `Array({2, 2}, {1.0F, 2.0F, 3.0F, 4.0F})`.
  template <Element T>
  Array(Shape shape, std::initializer_list<T> elements) : Array(DTypeOf<T>(), std::move(shape), Pack<T>(elements)) {}

  // From a vector, a span or any other container.
  template <class Container, Element T = typename Container::value_type>
  Array(Shape shape, const Container& elements) : Array(DTypeOf<T>(), std::move(shape), Pack<T>(elements)) {}

  // Strings, likewise: `Array({2}, {"red", "blue"})`. Each may hold any bytes.
  explicit Array(std::string_view scalar) : Array(Shape(), {scalar}) {}
  Array(Shape shape, std::initializer_list<std::string_view> strings) : Array(OfStrings(std::move(shape), strings)) {}
  template <class Container>
    requires std::convertible_to<typename Container::value_type, std::string_view>
  Array(Shape shape, const Container& strings)
      : Array(OfStrings(std::move(shape), std::vector<std::string_view>(std::begin(strings), std::end(strings)))) {}

  // Takes over `bytes`, which are little-endian. A string is its length in four bytes, and then its own.
  Array(DType dtype, Shape shape, std::string bytes);

  // Zero except at `indices`, which holds the coordinates of each of `values`, one after another and in any order.
  static Array Sparse(Shape shape, const std::vector<std::int64_t>& indices, const Array& values);

  DType dtype() const { return storage_->dtype; }
  const Shape& shape() const { return storage_->shape; }
  int ndim() const { return static_cast<int>(shape().size()); }
  bool sparse() const { return storage_->sparse; }
  // How many elements are stored: all of a dense array's, and those at `indices` of a sparse one's.
  std::int64_t size() const;
  // The coordinates of a sparse array's stored elements, in row-major order.
  const std::vector<std::int64_t>& indices() const { return storage_->indices; }
  std::string_view bytes() const { return storage_->bytes; }

  // The stored elements, in place. T must be the dtype's own type.
  template <Element T>
  std::span<const T> values() const& {
    Expect(DTypeOf<T>());
    return {reinterpret_cast<const T*>(bytes().data()), bytes().size() / sizeof(T)};
  }
  template <Element T>
  void values() const&& = delete;  // The span would outlive its elements: use ToVector.

  // The string at a position in row-major order, in place.
  std::string_view StringAt(std::int64_t position) const&;
  void StringAt(std::int64_t position) const&& = delete;  // The view would outlive its bytes: use ToVector or Item.

  // A copy of all elements, a sparse array's zeros included. A floating-point T rounds them, and bool tests them for
  // nonzero; an integer T must hold each one exactly.
  template <Element T>
  std::vector<T> ToVector() const;
  // Strings and numbers are not converted to each other.
  template <std::same_as<std::string> T>
  std::vector<T> ToVector() const {
    return CopyStrings();
  }

  // The only element, converted likewise.
  template <class T>
    requires Element<T> || std::same_as<T, std::string>
  T Item() const {
    ExpectOneElement();
    return ToVector<T>().front();
  }

  Array ToDense() const;

  // One step along the first axis; a negative `index` counts from the end. Iterating gives each in turn.
  Array operator[](std::int64_t index) const;
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }

  // The same dtype, shape, sparseness and bits.
  friend bool operator==(const Array& a, const Array& b) { return *a.storage_ == *b.storage_; }

 private:
  struct Storage {
    DType dtype;
    Shape shape;
    std::string bytes;
    bool sparse = false;
    std::vector<std::int64_t> indices;
    std::vector<std::size_t> starts;  // Of each string in `bytes`, and then their end.

    bool operator==(const Storage&) const = default;
  };

  explicit Array(Storage storage);

  static Storage Checked(DType dtype, Shape shape, std::string bytes);
  static Storage OfStrings(Shape shape, std::span<const std::string_view> strings);
  std::vector<std::string> CopyStrings() const;

  template <class T, class Container>
  static std::string Pack(const Container& elements);
  template <class To, class From>
  static To Convert(From element);

  void Expect(DType dtype) const;
  void ExpectOneElement() const;
  [[noreturn]] static void ThrowDoesNotFit(const Array& element, DType dtype);

  std::shared_ptr<const Storage> storage_;
};

// What NumPy's `print` shows with its default options. A sparse array shows its shape, indices and values. In
// strings, control characters and bytes that are not UTF-8 are escaped.
std::string ToString(const Array& array);
std::ostream& operator<<(std::ostream& out, const Array& array);

// Shares the array that it walks, and so may outlive it.
class Array::Iterator {
 public:
  using value_type = Array;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(Array array);

  Array operator*() const { return array_[index_]; }
  Iterator& operator++() {
    ++index_;
    return *this;
  }
  void operator++(int) { ++index_; }
  bool operator==(std::default_sentinel_t /*end*/) const { return index_ == array_.shape().front(); }

 private:
  Array array_;
  std::int64_t index_ = 0;
};

template <Element T>
std::vector<T> Array::ToVector() const {
  const Array dense = ToDense();
  std::vector<T> converted;
  converted.reserve(dense.size());
  VisitDType(dtype(), [&]<class From>(From) {
    for (const From element : dense.values<From>()) converted.push_back(Convert<T>(element));
  });
  return converted;
}

template <class T, class Container>
std::string Array::Pack(const Container& elements) {
  std::string bytes(std::size(elements) * sizeof(T), '\0');
  char* next = bytes.data();
  for (const T element : elements) {
    std::memcpy(next, &element, sizeof(T));
    next += sizeof(T);
  }
  return bytes;
}

template <class To, class From>
To Array::Convert(From element) {
  if constexpr (std::same_as<To, From>) {
    return element;
  } else if constexpr (std::same_as<To, bool> || !std::integral<To>) {
    return static_cast<To>(static_cast<double>(element));
  } else {
    using Limits = std::numeric_limits<To>;
    bool fits = false;
    if constexpr (std::integral<From>) {
      fits = std::cmp_greater_equal(+element, +Limits::min()) && std::cmp_less_equal(+element, +Limits::max());
    } else {
      const auto real = static_cast<double>(element);
      fits = real == std::trunc(real) && real >= static_cast<double>(Limits::min()) &&
             real < std::ldexp(1.0, Limits::digits);
    }
    if (!fits) ThrowDoesNotFit(Array(element), DTypeOf<To>());
    return static_cast<To>(element);
  }
}

}  // namespace tensord
