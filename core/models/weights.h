#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/resources.h"
#include "core/objects/object_graph.h"

// What is in a layer. An optimizer is not.
namespace tensord::core {

inline constexpr std::string_view kOptimizerEdge = "optimizer";

struct LayerWeight {
  Symbol variable;
  ObjectId owner;
  bool trainable;  // Training changes it, as things are.
};

// The edge from a stateful recurrent layer to one of its states.
std::string StateName(size_t place);

// Of a layer's child. A state is none, and nor is the counter that numbered checkpoints add to their root.
bool IsWeight(const ObjectGraph& objects, const ObjectGraph::Child& child);
// The layer and all the layers in it, each once, and each before its own.
std::vector<ObjectId> LayersWithin(const ObjectGraph& objects, ObjectId layer);
// Their weights, in Keras's order.
std::vector<LayerWeight> WeightsWithin(const ObjectGraph& objects, ObjectId layer);
std::vector<Symbol> TrainableWeights(const ObjectGraph& objects, ObjectId layer);
// Their states, which every call updates. Those of a function are what it updates.
std::vector<Symbol> StatesWithin(const ObjectGraph& objects, ObjectId layer);

struct ParameterCount {
  int64_t elements = 0;
  int64_t bytes = 0;
};
struct ParameterCounts {
  ParameterCount all;
  ParameterCount trainable;
};
ParameterCounts CountParameters(const ObjectGraph& objects, ObjectId layer);

// Throws Error(kInvalidArgument) unless the object is a layer or a model that can be called.
void CheckIsLayer(const Object& object);
// The same for a model that is not traced.
void CheckIsModel(const Object& object);

}  // namespace tensord::core
