#include "core/models/dialect.h"

#include <nlohmann/json.hpp>

namespace tensord::core {
namespace {

Dialect DialectOfKeras2(KerasVersion version) {
  return {.version = version,
          .is_keras_2 = true,
          .node_mode = Dialect::NodeMode::kScoped,
          .runs_nodes_by_depth = true,
          .frozen_weights_are_penalized = true,
          .attention_detaches_masks = false,
          .attention_has_masks = version >= KerasVersion(2, 10),
          .attention_is_fused = false,
          .softmax_zeroes = false,
          .preprocessing_passes_masks = false,
          .batch_moments_are_masked = version >= KerasVersion(2, 12),
          .merges_intersect_masks = true,
          .bidirectional_zeroes = !version.is_standalone(),
          .loss_counts_masked_steps = !version.is_standalone() && version < KerasVersion(2, 11)};
}

Dialect DialectOfKeras3(KerasVersion version) {
  const auto since = [&](int minor) { return version >= KerasVersion(3, minor); };
  return {.version = version,
          .node_mode = since(16) ? Dialect::NodeMode::kLasting : Dialect::NodeMode::kIgnored,
          .runs_nodes_by_depth = true,
          .activity_is_per_sample = since(14),
          .attention_detaches_masks = since(8),
          .sees_detached_masks = false,
          .attention_is_fused = since(7),
          .single_head_attention_zeroes = since(16),
          .softmax_zeroes = since(10),
          .sequence_layers_pass_masks = !since(16),
          .merges_intersect_masks = !since(4),
          .masked_metrics = since(12) ? Dialect::MaskedMetrics::kMeans : Dialect::MaskedMetrics::kNone};
}

}  // namespace

Dialect Dialect::Of(KerasVersion version) {
  if (!version) return {};
  return version.is_keras_2() ? DialectOfKeras2(version) : DialectOfKeras3(version);
}

Dialect Dialect::Of(const Json& config) {
  Dialect dialect = Of(KerasVersion::Parse(TextOf(config, "keras_version")));
  // A store of format 1 says no more than this.
  if (MemberOf(config, "keras_2") == true) dialect.is_keras_2 = dialect.merges_intersect_masks = true;
  return dialect;
}

}  // namespace tensord::core
