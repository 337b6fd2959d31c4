#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernels/layout.h"

namespace tensord::core {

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
