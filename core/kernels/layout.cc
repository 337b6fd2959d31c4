#include "core/kernels/layout.h"

#include <utility>

namespace tensord::core {

Layout Layout::RowMajor(Ints sizes) {
  Ints strides(sizes.size());
  int64_t stride = 1;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= sizes[axis];
  }
  return {0, std::move(sizes), std::move(strides)};
}

Layout Layout::Collapsed() const {
  if (const int64_t count = ElementCount(sizes); count <= 1) return {count == 0 ? 0 : offset, {count}, {1}};
  Layout collapsed{.offset = offset};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) continue;
    if (!collapsed.sizes.empty() && collapsed.strides.back() == sizes[axis] * strides[axis]) {
      collapsed.sizes.back() *= sizes[axis];
      collapsed.strides.back() = strides[axis];
    } else {
      collapsed.sizes.push_back(sizes[axis]);
      collapsed.strides.push_back(strides[axis]);
    }
  }
  return collapsed;
}

bool Layout::IsWhole(int64_t count) const { return Collapsed() == Layout{0, {count}, {1}}; }

std::optional<Layout> Layout::Reshaped(const Ints& new_sizes) const {
  if (ElementCount(new_sizes) == 0) return RowMajor(new_sizes);
  // From the right, each new axis must split off a piece of one collapsed axis.
  Layout rest = Collapsed();
  Layout reshaped{offset, new_sizes, Ints(new_sizes.size())};
  for (size_t axis = new_sizes.size(); axis-- > 0;) {
    if (rest.sizes.back() == 1 && rest.sizes.size() > 1) {
      rest.sizes.pop_back();
      rest.strides.pop_back();
    }
    if (rest.sizes.back() % new_sizes[axis] != 0) return std::nullopt;
    reshaped.strides[axis] = rest.strides.back();
    rest.sizes.back() /= new_sizes[axis];
    rest.strides.back() *= new_sizes[axis];
  }
  return reshaped;
}

int64_t Layout::OffsetOf(int64_t index) const {
  int64_t result = offset;
  for (size_t axis = sizes.size(); axis-- > 0 && index > 0;) {
    result += index % sizes[axis] * strides[axis];
    index /= sizes[axis];
  }
  return result;
}

}  // namespace tensord::core
