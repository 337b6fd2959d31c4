#pragma once

#include <string_view>

#include "core/graph/graph.h"

// The activations that other families build on.
namespace tensord::core {

class Arg;

// These take floats, and round at each step.
Value Softplus(Value x);
Value LogSoftmax(Value x, const Ints& axes);

// A function of keras.activations with that module's defaults, or `legacy_hard_sigmoid`, which is Keras 2's.
using Activation = Value (*)(Value x);

bool IsActivation(std::string_view name);
// None is `linear`. Throws Error(kInvalidArgument) for an unknown name, suggesting the nearest.
Activation ActivationFor(const Arg& name);

}  // namespace tensord::core
