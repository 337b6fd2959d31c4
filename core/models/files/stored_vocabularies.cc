#include "core/models/files/stored_vocabularies.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/files/stored_weights.h"
#include "core/models/files/zip_support.h"
#include "core/models/layer_class.h"
#include "core/models/python_values.h"
#include "core/models/vocabulary.h"
#include "core/objects/checkpoint/encoding.h"

namespace tensord::core {
namespace {

constexpr std::string_view kIdfWeightsPath = "vars/idf_weights";
constexpr int64_t kBytesPerIdfWeight = 64;

Config ConfigOf(const Definition& layer) { return {layer.config(), FindLayerClass(layer.class_name()).options}; }

// One token on each line, with no end to the last. `size` is 0 if the config does not say how many there are.
std::string LinesOf(std::string_view file, int64_t size) {
  if (!IsUtf8(file)) throw InvalidArgument("its vocabulary is not in UTF-8; save the model with PYTHONUTF8=1");
  std::string text;
  for (size_t i = 0; i < file.size(); ++i) {
    if (!file.substr(i).starts_with("\r\n")) text += file[i];
  }
  int64_t lines = std::ranges::count(text, '\n') + 1;
  for (; lines > size && text.ends_with('\n'); --lines) text.pop_back();
  if (size == 0 || lines == size) return text;
  throw InvalidArgument(
      "its vocabulary has {} lines for {} tokens, as when a token has a line break; give the layer its vocabulary as a "
      "list, and save the model again",
      lines, size);
}

Json WithVocabulary(const Definition& layer, const Archive& archive, const std::string& path, Charge& charge) {
  const auto file = archive.vocabularies.find(path);
  if (file == archive.vocabularies.end()) {
    throw InvalidArgument("the file lacks its vocabulary; save the model with model.save('NAME.keras')");
  }
  const Config options = ConfigOf(layer);
  Json definition = layer.json();
  Json& config = definition["config"];
  charge.Grow(std::ssize(file->second));
  config["vocabulary"] = nullptr;  // It may be a path on the machine that saved it.
  config[kVocabularyText] = LinesOf(file->second, options.Has("vocabulary_size") ? options.Int("vocabulary_size") : 0);
  if (const auto weights = archive.datasets.find(path + std::string(kIdfWeightsPath));
      weights != archive.datasets.end()) {
    charge.Grow(weights->second.count() * kBytesPerIdfWeight);
    config["idf_weights"] = ToJson(weights->second.Reshaped({weights->second.count()}))["config"]["value"];
  }
  return definition;
}

Tensor AsFloat32(const Tensor& doubles, MemoryBudget& memory) {
  Tensor floats(memory, DType::kFloat32, doubles.sizes());
  std::ranges::transform(doubles.elements<double>(), floats.mutable_elements<float>().begin(),
                         [](double weight) { return static_cast<float>(weight); });
  return floats;
}

}  // namespace

void MatchVocabularies(const ObjectGraph& objects, ObjectId model, const Archive& archive, const Resources& resources,
                       FunctionRef<void(ObjectId layer, Json definition)> redefine) {
  std::map<ObjectId, std::string> paths;
  VisitLayerPaths(objects, model, &archive, [&](ObjectId layer, const std::string& path) {
    if (HasVocabulary(objects[layer].definition->class_name())) paths.emplace(layer, path);
  });
  for (const auto& [id, path] : paths) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the graph changes below.
    const Object layer = objects[id];
    const Definition& definition = *layer.definition;
    try {
      if (Vocabulary(definition.class_name(), ConfigOf(definition)).is_given()) continue;
      Charge charge(resources.memory);
      redefine(id, WithVocabulary(definition, archive, path, charge));
    } catch (const Error& error) {
      throw error.At(fmt::format("{} {}", definition.class_name(), Quoted(layer.own_name)));
    }
  }
}

void AddVocabularies(const ObjectGraph& objects, ObjectId model, const Resources& resources, Archive& archive,
                     Charge& charge) {
  VisitLayerPaths(objects, model, nullptr, [&](ObjectId id, const std::string& path) {
    const Definition& layer = *objects[id].definition;
    if (!HasVocabulary(layer.class_name())) return;
    const Config config = ConfigOf(layer);
    std::vector groups{path};
    if (layer.class_name() == "TextVectorization") groups.push_back(path + std::string(kInnerLookup));
    for (const std::string& group : groups) {
      if (config.Has(kVocabularyText)) {
        charge.Grow(std::ssize(config.Text(kVocabularyText)));
        archive.vocabularies.emplace(group, config.Text(kVocabularyText));
      }
      if (config.Text("output_mode") != "tf_idf") continue;
      archive.datasets.emplace(group + std::string(kIdfWeightsPath),
                               AsFloat32(Vocabulary(layer.class_name(), config).Weights(resources), resources.memory));
    }
  });
}

}  // namespace tensord::core
