#pragma once

#include "core/graph/windows.h"

namespace tensord::core {

// The sum and the largest element of each window over images of a compute type, padding aside. As in Keras, the first
// of tied elements takes all of the gradient, where those of `max` would share it.
Value SumOfWindows(Value images, const Slides& slides);
Value LargestOfWindows(Value images, const Slides& slides);

}  // namespace tensord::core
