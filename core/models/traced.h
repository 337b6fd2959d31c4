#pragma once

#include <string_view>
#include <vector>

#include "core/models/layer_class.h"
#include "core/models/tracing.h"
#include "core/objects/object_graph.h"
#include "core/ops/function.h"

// A traced model has functions where a Keras model has layers. As a layer, it runs its function `predict`.
namespace tensord::core {

// Its edges.
inline constexpr std::string_view kPredict = "predict";
inline constexpr std::string_view kTrainStep = "train_step";
inline constexpr std::string_view kTestStep = "test_step";
inline constexpr std::string_view kWeightsEdge = "weights";
inline constexpr std::string_view kStateEdge = "state";

// It is in no table, so no config can name it. Its option `traced_class` is the class that was traced.
const LayerClass& TracedModelClass();
// Of a layer with a definition.
const LayerClass& ClassOf(const Object& layer);
// The name of that class, or of the one that was traced.
std::string_view ClassNameOf(const Object& layer);

// Null if the model has none of that name.
const Function* FindTracedFunction(const ObjectGraph& objects, ObjectId model, std::string_view name);
std::vector<const Function*> TracedFunctions(const ObjectGraph& objects, ObjectId model);
// Those under kWeightsEdge or kStateEdge, by path and in order.
std::vector<NamedTensor> TracedVariables(const ObjectGraph& objects, ObjectId model, std::string_view edge);

// Whether a variable that a function updates has the form of the state of Keras's SeedGenerator: two integers.
bool IsSeed(const Symbol& variable);
bool UpdatesOnlySeeds(const Function& function);

// Calls it on one tensor or list of numbers for each input, which it converts as a model does. The updates go to
// `tracing`. Gives a tensor, or a list of several.
Expr CallTraced(Tracing& tracing, const Function& function, const std::vector<Expr>& inputs);

}  // namespace tensord::core
