#pragma once

#include "core/graph/graph.h"

// Operations on the order of elements along the last axis. NaN is the largest number. Indices are int64.
namespace tensord::core {

// Each row in order, with -0 before 0.
Value Sort(Value x);

// The indices that sort each row, with the lowest first among equals.
Value ArgSort(Value x);
// The first `count` of those.
Value ArgSmallest(Value x, Dim count);
// The indices of the `count` largest elements of each row, from the largest down and the lowest first among equals.
Value ArgLargest(Value x, Dim count);

// Which end of a run of equal elements a search finds.
enum class Side : uint8_t { kLeft, kRight };

// Where each of `values` would go in its row of `sorted`. The two promote, and agree on every axis but the last.
Value SearchSorted(Value sorted, Value values, Side side);

}  // namespace tensord::core
