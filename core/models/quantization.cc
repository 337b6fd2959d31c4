#include "core/models/quantization.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/identifier.h"

namespace tensord::core {
namespace {

using InputRange = Quantization::InputRange;

// Before it, the order of the weights and the axes of the scales changed from one release to the next.
constexpr KerasVersion kFirstSettledInt8(3, 3, 3);
constexpr KerasVersion kFirstGroupedInt4(3, 14);
constexpr int64_t kPerChannel = -1;

int64_t ReadBlockSize(const Json& size) {
  if (size.is_null() || size == kPerChannel) return 0;
  if (size.is_number_integer() && size > 0 && size <= INT32_MAX) return size.get<int64_t>();
  throw InvalidArgument("the block size of int4 is {}, but must be positive, or -1", Excerpt(size));
}

// What follows the slash of "int4/128".
Json BlockSizeInMode(std::string_view mode) {
  const size_t slash = mode.find('/');
  if (slash == std::string_view::npos || mode.ends_with("/None")) return nullptr;
  const std::string_view text = mode.substr(slash + 1);
  int64_t size = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), size);
  return end == text.end() && failure == std::errc() ? Json(size) : Json(text);
}

std::optional<InputRange> ReadInputRange(const Json& quantizer) {
  if (quantizer.is_null()) return std::nullopt;
  const Identifier identifier(quantizer);
  if (identifier.is_foreign || identifier.name != "AbsMaxQuantizer") {
    throw InvalidArgument("the activation quantizer {} is not supported, only AbsMaxQuantizer",
                          Quoted(identifier.name));
  }
  const Json& range = MemberOf(identifier.config, "value_range");
  const Json& epsilon = MemberOf(identifier.config, "epsilon");
  const auto is_code = [](const Json& end) { return end.is_number() && end >= INT8_MIN && end <= INT8_MAX; };
  const bool has_range = range.is_array() && range.size() == 2 && std::ranges::all_of(range, is_code) &&
                         range[0] < range[1] && range[1] > 0;
  const bool has_epsilon = epsilon.is_number() && epsilon >= 0 && std::isfinite(epsilon.get<double>());
  if (!has_range || !has_epsilon || TextOf(identifier.config, "output_dtype") != "int8") {
    throw InvalidArgument(
        "the activation quantizer has {}, but needs output_dtype int8, a value_range within it that "
        "ends above 0, and an epsilon of at least 0",
        Excerpt(identifier.config));
  }
  return InputRange{range[0].get<double>(), range[1].get<double>(), epsilon.get<double>()};
}

// What Keras does with the inputs of a layer that has no `quantization_config`.
std::optional<InputRange> DefaultInputRange(const Quantization& quantization) {
  return !quantization.is_int4 || quantization.has_early_layout ? std::optional(InputRange()) : std::nullopt;
}

Json KerasObject(std::string_view module, std::string_view class_name, Json config) {
  return {{"module", module}, {"class_name", class_name}, {"config", std::move(config)}, {"registered_name", nullptr}};
}

int64_t KerasBlockSize(const Quantization& quantization) {
  return quantization.block_size > 0 ? quantization.block_size : kPerChannel;
}

Json KerasPolicy(const Quantization& quantization, const Json& source) {
  const std::string mode = quantization.is_int4 ? fmt::format("int4/{}", KerasBlockSize(quantization)) : "int8";
  return KerasObject("keras.dtype_policies", quantization.is_int4 ? "Int4DTypePolicy" : "QuantizedDTypePolicy",
                     {{"mode", mode}, {"source_name", source}});
}

Json KerasConfig(const Quantization& quantization) {
  Json config{{"weight_quantizer", nullptr}, {"activation_quantizer", nullptr}};
  if (const std::optional<InputRange>& inputs = quantization.inputs) {
    config["activation_quantizer"] = KerasObject(
        "keras.quantizers", "AbsMaxQuantizer",
        {{"value_range", {inputs->least, inputs->most}}, {"epsilon", inputs->epsilon}, {"output_dtype", "int8"}});
  }
  if (quantization.is_int4) config["block_size"] = KerasBlockSize(quantization);
  return KerasObject("keras.quantizers", quantization.is_int4 ? "Int4QuantizationConfig" : "Int8QuantizationConfig",
                     std::move(config));
}

}  // namespace

bool HasAttentionParts(std::string_view class_name) {
  return class_name == "MultiHeadAttention" || class_name == "GroupedQueryAttention";
}

Quantization Quantization::FromKeras(std::string_view mode, const Json& config, KerasVersion version) {
  const std::string_view name = mode.substr(0, mode.find('/'));
  if (mode != "int8" && name != "int4") {
    throw InvalidArgument("the quantisation mode {} is not supported, only int8 and int4", Quoted(mode));
  }
  if (version && version < kFirstSettledInt8) {
    throw InvalidArgument("the int8 layout of Keras before 3.3.3 is not supported; quantise in a later release");
  }
  Quantization read{.is_int4 = name == "int4"};
  read.has_early_layout = read.is_int4 && version && version < kFirstGroupedInt4;

  const Identifier given(config);
  const std::string_view expected = read.is_int4 ? "Int4QuantizationConfig" : "Int8QuantizationConfig";
  if (!config.is_null() && (given.is_foreign || given.name != expected)) {
    throw InvalidArgument("the quantization_config of {} must be Keras's {}, but is {}", name, expected,
                          Quoted(given.name));
  }
  // Its weight quantizer has done its work.
  read.inputs =
      config.is_null() ? DefaultInputRange(read) : ReadInputRange(MemberOf(given.config, "activation_quantizer"));
  if (read.is_int4 && !read.has_early_layout) {
    read.block_size = ReadBlockSize(config.is_null() ? BlockSizeInMode(mode) : MemberOf(given.config, "block_size"));
  }
  return read;
}

std::optional<Quantization> Quantization::FromOption(const Json& option) {
  if (!option.is_object()) return std::nullopt;
  const auto number = [&](const char* key) {
    const Json& value = MemberOf(option, key);
    return value.is_number() ? value.get<double>() : 0;
  };
  Quantization read{.is_int4 = number("bits") == 4,
                    .has_early_layout = MemberOf(option, "early_layout") == true,
                    .block_size = static_cast<int64_t>(std::clamp<double>(number("block_size"), 0, INT32_MAX))};
  if (option.contains("most_input")) read.inputs = {number("least_input"), number("most_input"), number("epsilon")};
  return read;
}

std::optional<Quantization> Quantization::OfPart(const Json& config, std::string_view edge) {
  const auto* part =
      std::ranges::find(kAttentionParts, edge.substr(edge.starts_with('_') ? 1 : 0), &AttentionPart::edge);
  return FromOption(MemberOf(MemberOf(config, kQuantizedParts), part->name));
}

Json Quantization::ToOption() const {
  Json option{{"bits", is_int4 ? 4 : 8}, {"early_layout", has_early_layout}, {"block_size", block_size}};
  if (inputs) {
    option.update({{"least_input", inputs->least}, {"most_input", inputs->most}, {"epsilon", inputs->epsilon}});
  }
  return option;
}

void RestoreKerasQuantization(Json& config) {
  if (const std::optional<Quantization> own = Quantization::FromOption(MemberOf(config, kQuantization))) {
    config["dtype"] = KerasPolicy(*own, config["dtype"]);
    config["quantization_config"] = KerasConfig(*own);
    config.erase(kQuantization);
  }
  if (!config.contains(kQuantizedParts)) return;
  // Attention hands its policy to its parts, so a map is the one way to tell Keras of them.
  Json policies;
  for (const auto& [name, option] : config[kQuantizedParts].items()) {
    if (const auto part = Quantization::FromOption(option)) {
      policies[".*/" + name] = KerasPolicy(*part, config["dtype"]);
    }
  }
  config["dtype"] = KerasObject("keras.dtype_policies", "DTypePolicyMap",
                                {{"default_policy", config["dtype"]}, {"policy_map", std::move(policies)}});
  config.erase(kQuantizedParts);
}

std::string_view WhyKerasCannotLoad(std::string_view class_name, const Json& config) {
  constexpr std::string_view kEarlyLayout = "its int4 kernel is packed as before Keras 3.14, which no later one reads";
  const std::optional<Quantization> own = Quantization::FromOption(MemberOf(config, kQuantization));
  if (own && own->has_early_layout && class_name != "Embedding") return kEarlyLayout;
  for (const Json& option : MemberOf(config, kQuantizedParts)) {
    const Quantization part = Quantization::FromOption(option).value_or(Quantization());
    if (part.has_early_layout) return kEarlyLayout;
    if (part.inputs != DefaultInputRange(part)) return "Keras has no config for the activation quantizer of attention";
  }
  return {};
}

}  // namespace tensord::core
