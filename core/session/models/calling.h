#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/models/tracing.h"
#include "core/ops/call.h"
#include "core/ops/computation.h"
#include "core/ops/function.h"
#include "core/session/editor.h"
#include "core/session/scope.h"

// Layers and models in a session's calls.
namespace tensord::core {

// For calls that build nothing. Borrows `scope`.
Tracing ReadOnlyTracing(const Scope& scope);

// `layer(arguments...)` in an expression. What the call builds goes to `editor`, without which it is refused.
Argument CallLayerObject(const Scope& scope, Editor* editor, ObjectId layer, CallArguments arguments);

// Those of the updates in `tracing` that are to the states within `layer`.
std::vector<Computation::Update> StateUpdates(const Tracing& tracing, ObjectId layer);

// A model in inference mode, which lasts as long as the scope's state. Its updates are those of its stateful layers.
// Throws Error(kFailedPrecondition) if it is not built.
const Function& InferenceFunction(const Scope& scope, ObjectId model);

// The function of a name or of a path such as `m["train_step"]`, or a model's InferenceFunction. Throws
// Error(kNotFound), or Error(kInvalidArgument) if the name means something else.
const Function& FindFunction(Scope& scope, std::string_view name);

// Those of its InferenceFunction or, while it is not built, those that its description gives.
std::vector<std::string> OutputNamesOf(const Scope& scope, ObjectId model);

}  // namespace tensord::core
