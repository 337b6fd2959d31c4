#pragma once

#include <string>
#include <string_view>

#include "core/base/memory_budget.h"
#include "core/objects/object_graph.h"
#include "core/session/state.h"

// Tells the names that the server made up from those that a user chose, since only the latter may hide anything.
// A name of the form that the server gives counts as generated, unless its layer is marked. So it does in a stored
// session of any release, and whichever ops a later one adds.
namespace tensord::core {

// `conv2d` for a Conv2D.
std::string PrefixOfLayer(const Object& layer);

// `name`, or `elu_0` if it is that of an op. So the numbers of the later names stay Keras's.
std::string AvoidingOps(std::string name);

// Whether `name` means a layer, a model or a function, and nobody chose it.
bool IsGeneratedName(const State& state, std::string_view name);

// Marks the object if `name`, which a user gave it, could be taken for a generated one.
void NoteChosenName(ObjectGraph& objects, ObjectId id, std::string_view name, MemoryBudget& memory);

}  // namespace tensord::core
