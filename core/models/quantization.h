#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/models/json.h"
#include "core/models/keras_version.h"

// What Keras's `quantize` did to a layer. Keras spreads that over the dtype policy and `quantization_config`, with
// defaults that depend on its release. A checked config has the source policy as its `dtype`, and one of these options.
namespace tensord::core {

inline constexpr const char* kQuantization = "quantization";
inline constexpr const char* kQuantizedParts = "quantized_parts";  // Of attention, by the parts' names.

// The EinsumDense layers within MultiHeadAttention and GroupedQueryAttention.
struct AttentionPart {
  std::string_view edge;  // It may also begin with an underscore.
  std::string_view name;
};
inline constexpr std::array<AttentionPart, 5> kAttentionParts{{{"query_dense", "query"},
                                                               {"key_dense", "key"},
                                                               {"value_dense", "value"},
                                                               {"gate_dense", "gate"},
                                                               {"output_dense", "attention_output"}}};
bool HasAttentionParts(std::string_view class_name);

struct Quantization {
  // Keras's AbsMaxQuantizer, which makes int8 of the inputs at each call.
  struct InputRange {
    bool operator==(const InputRange&) const = default;

    double least = -127;
    double most = 127;
    double epsilon = 1e-7;
  };

  // From a policy's mode and a `quantization_config`. Throws Error(kInvalidArgument) for what is not supported.
  static Quantization FromKeras(std::string_view mode, const Json& config, KerasVersion version);
  // From what ToOption gave; nothing for null. It never throws.
  static std::optional<Quantization> FromOption(const Json& option);
  // Of the part of an attention layer that `edge` leads to.
  static std::optional<Quantization> OfPart(const Json& config, std::string_view edge);
  Json ToOption() const;

  bool is_int4 = false;  // Two codes share a byte.
  bool has_early_layout =
      false;               // Of int4 before Keras 3.14: that of int8, packed along the first axis that is summed.
  int64_t block_size = 0;  // How many weights share a scale and a zero point; 0 for one scale to a channel.
  std::optional<InputRange> inputs;
};

// Replaces those options of a layer's config by Keras's.
void RestoreKerasQuantization(Json& config);

// Why Keras would not load a checked config as the same layer. Empty if it would.
std::string_view WhyKerasCannotLoad(std::string_view class_name, const Json& config);

}  // namespace tensord::core
