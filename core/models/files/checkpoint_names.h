#pragma once

#include <cstdint>
#include <vector>

#include "core/objects/manifest.h"
#include "core/objects/object_walk.h"

// Keras 2 and 3 give the layers, weights and optimizer of a model other edges than tensord does, and than each other.
namespace tensord::core {

struct Counterpart {
  int64_t node;
  ObjectId object;
};

// Takes a saved node for Keras's form of `object`, and pairs what lies below the two. It leaves edges of equal name to
// the caller, and finds nothing for what is no layer, model or optimizer.
std::vector<Counterpart> FindKerasCounterparts(const Manifest& manifest, int64_t node, const ObjectGraph& objects,
                                               ObjectId object);

// The graph of a walk with the edges of Keras 2 or 3 in place of ours, and with keys. The walk's nodes keep their
// numbers, but a variable that Keras has no place for loses its attribute. Throws Error(kInvalidArgument).
SavedGraph LayOutForKeras(const ObjectWalk& walk, const ObjectGraph& objects, int major_version,
                          const Resources& resources);

}  // namespace tensord::core
