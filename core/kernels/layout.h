#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace tensord::core
