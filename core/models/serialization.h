#pragma once

#include <cstdint>
#include <span>

#include "core/base/resources.h"
#include "core/models/json.h"
#include "core/objects/object_graph.h"

namespace tensord::core {

// A layer or a model as Keras serialises it, with all that is in it. Grows `charge` by what the result takes.
Json SerializeLayer(const ObjectGraph& objects, ObjectId layer, const Cancellation& cancellation, Charge& charge);

// Erases those members from `value` and from every object in it.
void EraseKeysWithin(Json& value, std::span<const char* const> keys);

}  // namespace tensord::core
