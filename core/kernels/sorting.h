#pragma once

#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

// Kernels that order the elements of each row, which is the last axis. Inputs have a compute type, and indices are
// int64. NaN is the largest number, and the two zeros are equal.
namespace tensord::core {

// Each row in order, with -0 before 0.
void SortRows(const Context& context, const Tensor& x, Tensor& result);

// The indices that sort each row, with the lowest first among equals. A row of `result` may be shorter than one of `x`.
void ArgSortRows(const Context& context, const Tensor& x, bool descending, Tensor& result);

// For each of `values`, how many elements in the same row of `sorted` are less than it, or with `or_equal` no greater.
void SearchRows(const Context& context, const Tensor& sorted, const Tensor& values, bool or_equal, Tensor& result);

}  // namespace tensord::core
