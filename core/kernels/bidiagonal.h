#pragma once

#include <cstdint>
#include <vector>

#include "core/base/function_ref.h"
#include "core/kernels/kernel_set.h"

// The singular values of an upper bidiagonal matrix, by Golub and Kahan's iteration.
namespace tensord::core {

struct Bidiagonal {
  std::vector<double> diagonal;
  std::vector<double> above;  // One fewer.
};

enum class BidiagonalSide : uint8_t { kLeft, kRight };

struct SingularValue {
  double value;
  int64_t row;      // Where on the diagonal it ended up.
  bool is_negated;  // It is negative there.
};

// Rotates rows (kLeft) and columns until the matrix is diagonal, and gives that diagonal from the largest magnitude
// down. The largest element must be near 1, unless all are zero.
std::vector<SingularValue> Diagonalize(Bidiagonal matrix,
                                       FunctionRef<void(BidiagonalSide, const Rotation&)> on_rotation);

}  // namespace tensord::core
