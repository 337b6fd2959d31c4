#include "core/models/files/quantized_attention.h"

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/files/stored_values.h"
#include "core/models/identifier.h"
#include "core/models/network/network.h"
#include "core/models/quantization.h"

namespace tensord::core {
namespace {

// Goes by the description, since what it finds decides which weights the layers get when they are made.
class QuantizationSurvey {
 public:
  // One layer. Each model that shares it has a config for it, and only one of them has its weights.
  struct Attention {
    std::vector<Json*> configs;
    std::set<std::string_view> undescribed_parts;
  };

  QuantizationSurvey(Json& model, const Archive& archive) : archive_(archive) { Visit(model, ""); }

  const std::set<Json>& quantizations() const { return quantizations_; }
  const std::map<std::string, Attention>& attentions() const { return attentions_; }

 private:
  void Visit(Json& layer, const std::string& path) {
    const std::string_view class_name = TextOf(layer, "class_name");
    Json& config = layer["config"];
    if (config.contains(kQuantization)) quantizations_.insert(config[kQuantization]);
    if (HasAttentionParts(class_name)) VisitAttention(layer, path);
    if (class_name == "TimeDistributed") Visit(config["layer"], path + "layer/");
    if (class_name != "Functional" && class_name != "Sequential") return;
    std::map<std::string, int64_t> counts;
    for (Json& entry : config["layers"]) {
      if (KindOfEntry(entry) != EntryKind::kLayer) continue;
      const std::string stem = ToSnakeCase(TextOf(entry, "class_name"));
      Visit(entry, GroupInList(path + "layers/", stem, counts[stem]++));
    }
  }

  void VisitAttention(Json& layer, const std::string& path) {
    const Json& shared_id = MemberOf(layer, "shared_object_id");
    Attention& attention = attentions_[shared_id.is_null() ? path : ToText(shared_id)];
    const Json& config = *attention.configs.emplace_back(&layer["config"]);
    for (const auto& [edge, name] : kAttentionParts) {
      const bool has_codes = HasCodes(fmt::format("{}{}/", path, edge)) || HasCodes(fmt::format("{}_{}/", path, edge));
      if (has_codes && !Quantization::OfPart(config, edge)) attention.undescribed_parts.insert(name);
    }
  }

  bool HasCodes(std::string_view group) const {
    const auto kernel = archive_.datasets.find(VariablePath(group, 0));
    return kernel != archive_.datasets.end() && kernel->second.dtype() == DType::kInt8;
  }

  const Archive& archive_;
  std::set<Json> quantizations_;
  std::map<std::string, Attention> attentions_;
};

}  // namespace

std::vector<std::string> DescribeQuantizedAttention(Json& model, const Archive& archive) {
  const QuantizationSurvey survey(model, archive);
  bool has_described = false;
  for (const auto& [key, attention] : survey.attentions()) {
    if (attention.undescribed_parts.empty()) continue;
    if (survey.quantizations().size() != 1) {
      throw InvalidArgument(
          "the attention layer {} has quantised weights, but Keras does not save how they were quantised, and {}; "
          "make the layer with dtype=keras.dtype_policies.DTypePolicyMap(), which records it",
          Quoted(TextOf(*attention.configs.front(), "name")),
          survey.quantizations().empty() ? "no other layer shows it" : "the other layers differ in that");
    }
    for (Json* config : attention.configs) {
      for (const std::string_view name : attention.undescribed_parts) {
        (*config)[kQuantizedParts][name] = *survey.quantizations().begin();
      }
    }
    has_described = true;
  }
  if (!has_described) return {};
  return {"Keras does not save how attention was quantised, so it is taken to be as in the model's other layers"};
}

}  // namespace tensord::core
