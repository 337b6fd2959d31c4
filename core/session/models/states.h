#pragma once

#include <span>
#include <string_view>

#include "core/ops/computation.h"
#include "core/ops/named_tensor.h"
#include "core/session/editor.h"
#include "core/session/scope.h"

// The states of stateful layers, which every call of such a layer moves on, whatever its mode.
namespace tensord::core {

// Adds the updates of the stateful layers that expressions have called on the way from the feeds and `inputs` to the
// results. A state that is updated already keeps that update. Throws Error(kInvalidArgument) if a state has no one
// next value.
void AddStateUpdates(const Scope& scope, Computation& computation, std::span<const NamedTensor> inputs = {});

// For an evaluation that updates nothing. Throws Error(kFailedPrecondition) if `tensors` need a call of a stateful
// layer.
void CheckStateless(const Scope& scope, std::span<const Symbol> tensors, std::string_view what);

// Makes the states within `layer` zero, but for seeds.
void ResetStates(const Scope& scope, Editor& editor, ObjectId layer);

}  // namespace tensord::core
