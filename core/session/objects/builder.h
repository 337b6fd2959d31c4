#pragma once

#include "core/objects/manifest.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Makes the objects, variables and slots that a checkpoint describes, and gives the root. What tensord cannot hold is
// left out, and noted as a `lost_key`. The variables have no values until that checkpoint is restored into it.
ObjectId BuildObjects(ObjectEditor& objects, const Manifest& manifest, const Bundle& bundle);

}  // namespace tensord::core
