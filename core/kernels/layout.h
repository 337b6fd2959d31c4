#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/tensor/shape.h"

namespace tensord::core {

// Where the elements of a view lie in a buffer, counted in elements. Broadcasts, slices and transposes only change
// layouts, so a kernel that reads through one gets them all without a copy.
struct Layout {
  int64_t offset = 0;
  Ints sizes;
  Ints strides;  // Zero for a broadcast axis, negative for a reversed one.

  static Layout RowMajor(Ints sizes);

  // The same elements in the same order, on as few axes as can be; there is always at least one.
  Layout Collapsed() const;
  // Whether it reads exactly the elements 0 to `count` - 1, in order.
  bool IsWhole(int64_t count) const;
  // The same elements in the same order under other sizes, if strides can express that.
  std::optional<Layout> Reshaped(const Ints& new_sizes) const;

  // Where the element with that row-major index lies.
  int64_t OffsetOf(int64_t index) const;

  bool operator==(const Layout&) const = default;
};

// Copy `count` elements of a view, from the row-major index `begin` on, out of or into a contiguous run. The layout
// has at least one axis, and collapsing it first makes the copy faster.
void ReadStrided(const std::byte* buffer, const Layout& layout, int64_t element_size, int64_t begin, int64_t count,
                 std::byte* run);
void WriteStrided(std::byte* buffer, const Layout& layout, int64_t element_size, int64_t begin, int64_t count,
                  const std::byte* run);

// Copies rows whose starts are so many elements apart.
void CopyMatrix(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t element_size,
                int64_t rows, int64_t columns);

// Copy single elements out of or into a vector of `size`, by indices as WrapIndex takes them.
void PickElements(const std::byte* from, int64_t size, std::span<const int64_t> indices, int64_t element_size,
                  std::byte* to);
void PlaceElements(const std::byte* from, std::span<const int64_t> indices, int64_t element_size, std::byte* to,
                   int64_t size);

}  // namespace tensord::core
