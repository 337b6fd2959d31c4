#pragma once

#include <algorithm>
#include <cstdint>

#include "core/kernels/layout.h"

namespace tensord::core {

// Some rows of a layout, which lie at even steps.
struct Plane {
  int64_t offset;
  int64_t done;  // The elements before it in the range.
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

// Calls visit(plane) for each piece of the range that lies along the last two axes, in order.
template <class Visitor>
void ForEachPlane(const Layout& layout, int64_t begin, int64_t count, const Visitor& visit) {
  const auto from_end = [](const Ints& numbers, size_t place, int64_t otherwise) {
    return numbers.size() > place ? numbers[numbers.size() - 1 - place] : otherwise;
  };
  const int64_t width = layout.sizes.back();
  const int64_t height = from_end(layout.sizes, 1, 1);
  const int64_t depth = from_end(layout.sizes, 2, 1);
  const int64_t column_stride = layout.strides.back();
  const int64_t row_stride = from_end(layout.strides, 1, 0);
  const int64_t plane_stride = from_end(layout.strides, 2, 0);
  // Divisions are slow, so whole planes that follow each other are found without them.
  for (int64_t done = 0; done < count;) {
    const int64_t column = (begin + done) % width;
    const int64_t line = (begin + done) / width;
    Plane plane{layout.OffsetOf(begin + done),          done,       1,
                std::min(width - column, count - done), row_stride, column_stride};
    if (plane.columns == width) plane.rows = std::min(height - line % height, (count - done) / width);
    const int64_t size = plane.rows * plane.columns;
    for (int64_t left = size == height * width ? depth - line / height % depth : 1; left > 0 && done + size <= count;
         --left) {
      visit(plane);
      plane.offset += plane_stride;
      plane.done = done += size;
    }
  }
}

}  // namespace tensord::core
