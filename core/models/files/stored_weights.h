#pragma once

#include <string>
#include <vector>

#include "core/base/function_ref.h"
#include "core/models/files/archive.h"
#include "core/objects/object_graph.h"

// Where in a file the weights of a model are.
namespace tensord::core {

// Shows `take` each weight with its value. Throws Error(kInvalidArgument) if a layer has more or fewer in the file.
void MatchWeights(const ObjectGraph& objects, ObjectId model, const Archive& archive, MemoryBudget& memory,
                  FunctionRef<void(const Symbol& variable, const Tensor& value)> take);

// Shows `visit` each layer and the path of its group in a .keras file: in `archive`, or in a new one if that is null.
void VisitLayerPaths(const ObjectGraph& objects, ObjectId model, const Archive* archive,
                     FunctionRef<void(ObjectId layer, const std::string& path)> visit);

// Shows `visit` the path of each weight in a .keras file.
void VisitWeightPaths(const ObjectGraph& objects, ObjectId model, const Cancellation& cancellation,
                      FunctionRef<void(std::string path, const Symbol& variable)> visit);

}  // namespace tensord::core
