#pragma once

#include <cstdint>

#include "core/models/json.h"
#include "core/models/keras_version.h"

namespace tensord::core {

// How the releases of Keras differ in running a network. The defaults are for a layer that has no version.
struct Dialect {
  // What a node's own `training=` does.
  enum class NodeMode : uint8_t {
    kIgnored,
    kScoped,   // It holds for that call.
    kLasting,  // It also holds for the nodes that run later.
  };
  enum class MaskedMetrics : uint8_t { kAll, kMeans, kNone };

  static Dialect Of(KerasVersion version);
  // From the options that loading gives a layer.
  static Dialect Of(const Json& config);

  KerasVersion version;
  bool is_keras_2 = false;

  NodeMode node_mode = NodeMode::kIgnored;
  bool runs_nodes_by_depth = false;
  bool frozen_weights_are_penalized = false;
  bool activity_is_per_sample = true;

  // MultiHeadAttention takes the masks off its inputs. Keras 3.15 notes beforehand which layers get them as arguments.
  // Its own files say so, and for other networks it is as if those layers still saw the masks.
  bool attention_detaches_masks = true;
  bool sees_detached_masks = true;
  bool attention_has_masks = true;
  bool attention_is_fused = true;  // Where it can be. A query that may attend to nothing then attends to all.
  bool single_head_attention_zeroes = false;
  bool softmax_zeroes = true;

  bool sequence_layers_pass_masks = true;  // The recurrent ones, and TimeDistributed.
  bool preprocessing_passes_masks = true;
  bool batch_moments_are_masked = true;
  bool merges_intersect_masks = false;
  bool bidirectional_zeroes = true;
  bool loss_counts_masked_steps = false;
  MaskedMetrics masked_metrics = MaskedMetrics::kAll;
};

}  // namespace tensord::core
