#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/base/resources.h"
#include "core/objects/checkpoint/saved_graph.h"

// What can be told of Keras's objects in a saved graph without knowing the live ones.
namespace tensord::core {

// Keras keeps the slots of one name in a list, with an item for each variable that it trains.
struct KerasSlotList {
  std::string_view slot;
  std::string_view list;
};
inline constexpr auto kKerasSlotLists = std::to_array<KerasSlotList>({{"momentum", "_momentums"},
                                                                      {"momentum", "momentums"},
                                                                      {"velocity", "_velocities"},
                                                                      {"velocity_hat", "_velocity_hats"},
                                                                      {"average_gradient", "_average_gradients"}});
// Keras 3's list of those variables.
inline constexpr std::string_view kTrainedVariablesEdge = "_trainable_variables";
// Ours. Under Keras 3's name, an optimizer that trains others would take their values.
inline constexpr std::string_view kSlotOwnersEdge = "slots_for";
// From Keras 3's LossScaleOptimizer to the one that it wraps.
inline constexpr std::string_view kInnerOptimizerEdge = "inner_optimizer";

// An optimizer of ours that has this child works out its rates from its step, and Keras saves none.
inline constexpr std::string_view kScheduledRateEdge = "scheduled_learning_rate";

inline bool IsSeedState(std::string_view variable_name) { return variable_name.ends_with("seed_generator_state"); }

// Gives each of Keras's optimizers its state as slots too, under the names that ours use.
void AddKerasSlots(SavedGraph& graph, const Resources& resources);

// For each node, whether Keras keeps it where tensord may need no variable: the state of random generators and metrics,
// an optimizer's settings, and copies.
std::vector<bool> FindKerasExtras(const SavedGraph& graph, const Resources& resources);

}  // namespace tensord::core
