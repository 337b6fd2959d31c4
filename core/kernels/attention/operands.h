#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/kernels/attention/kernels.h"
#include "core/kernels/layout.h"
#include "core/kernels/right_factor.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// The rows along the last axis of a view, numbered in row-major order. Borrows the storage.
class StridedRows {
 public:
  StridedRows(const Tensor& storage, const Layout& layout)
      : data_(storage.data()),
        element_size_(SizeOf(storage.dtype())),
        starts_(Layout{layout.offset,
                       {layout.sizes.begin(), layout.sizes.end() - 1},
                       {layout.strides.begin(), layout.strides.end() - 1}}
                    .Collapsed()),
        length_(layout.sizes.back()),
        step_(length_ > 1 ? layout.strides.back() : 1) {}

  int64_t count() const { return ElementCount(starts_.sizes); }
  int64_t length() const { return length_; }

  // Points to so many elements of a row, from `first` on: where they lie if they are adjacent, or else in `scratch`.
  template <class T>
  const T* Read(int64_t row, int64_t first, int64_t count, T* scratch) const {
    const T* from = reinterpret_cast<const T*>(data_ + starts_.OffsetOf(row) * element_size_) + first * step_;
    if (step_ == 1) return from;
    for (int64_t i = 0; i < count; ++i) scratch[i] = from[i * step_];
    return scratch;
  }

  // The same, always into `to`.
  void Copy(int64_t row, int64_t first, int64_t count, float* to) const {
    if (const float* from = Read(row, first, count, to); from != to) std::copy_n(from, count, to);
  }

 private:
  const std::byte* data_;
  int64_t element_size_;
  Layout starts_;
  int64_t length_;
  int64_t step_;
};

// A group is some queries that share their keys and values, as a head does or several. All but those two have a row
// for each query of each group. No size is zero.
struct AttentionOperands {
  // A key is visible to a query only if its rank is at most the query's limit. Both are float64.
  struct Bound {
    StridedRows ranks;   // The same for all queries of a group.
    StridedRows limits;  // The same all along a row.
  };

  // Of float32 or 16 bits, and (groups..., keys, depth) in a layout that passes IsMatrixLayout.
  struct Stack {
    const Tensor& storage;
    Matrices matrices;
  };

  int64_t groups() const { return ElementCount(keys.matrices.stack.sizes); }
  int64_t key_count() const { return keys.matrices.rows; }
  int64_t queries_per_group() const { return queries.count() / groups(); }

  StridedRows queries;
  Stack keys;
  Stack values;
  LogitRule rule;
  std::optional<StridedRows> bias;
  std::vector<StridedRows> masks;
  std::vector<Bound> bounds;
};

}  // namespace tensord::core
