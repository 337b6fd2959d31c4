#pragma once

#include <optional>

#include "tensord/array.h"

namespace tensord::ctl {

// How far a result is from its reference. A figure that makes no sense for them is absent, and all are if their shapes
// differ or they are empty.
struct Deviation {
  // Of floats. The first is the largest difference over the reference's largest magnitude. Both leave out the
  // infinities and NaNs that the two share, and any other makes the first infinite.
  std::optional<double> error;
  std::optional<double> cosine;
  // Of floats, the share of the rows whose largest element is in the same place. Of others, that of equal elements.
  std::optional<double> agreement;
};

Deviation DeviationOf(const Array& result, const Array& reference);

}  // namespace tensord::ctl
