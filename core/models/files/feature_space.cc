#include "core/models/files/feature_space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/identifier.h"
#include "core/models/json.h"
#include "core/models/layers/categories.h"
#include "core/models/network/network.h"

namespace tensord::core {
namespace {

// Makes the config of the model.
class FeatureModel {
 public:
  // `order` has the names of the features, among others, as the file lists them. Their layers keep it, and so their
  // paths.
  FeatureModel(const Json& space, const std::vector<std::string>& order) : space_(space) {
    for (const std::string& name : order) {
      const Json& feature = MemberOf(MemberOf(space, "features"), name);
      if (!feature.is_null() && !features_.contains(name)) AddFeature(name, feature.at("config"));
    }
    for (const Json& cross : MemberOf(space, "crosses")) AddCross(cross.at("config"));
  }

  Json Finish() && {
    Json columns = Json::array();
    Json outputs = Json::object();
    for (const auto* group : {&features_, &crosses_}) {
      for (const auto& [name, feature] : *group) {
        const std::string encoded = Encode(name, feature);
        columns.push_back(OutputOf(encoded));
        outputs[name] = Json::array({encoded, 0, 0});
      }
    }
    if (TextOf(space_, "output_mode") == "concat") {
      const Json concat{{"module", kFeatureSpaceModule}, {"class_name", "TFDConcat"}, {"config", {{"axis", -1}}}};
      outputs = Json::array({AddLayer("encoded_features", concat, columns), 0, 0});
    }
    return {{"name", "feature_space"}, {"layers", layers_}, {"input_layers", inputs_}, {"output_layers", outputs}};
  }

 private:
  struct Feature {
    std::string layer;
    Json classes;  // Null unless it is to be encoded as one hot.
  };

  static TensorType ColumnOf(DType dtype) { return {dtype, {Dim::Unknown(), 1}}; }
  // Only its origin counts, and not its type.
  static Json OutputOf(const std::string& layer) { return DescribeTensor(layer, 0, 0, ColumnOf(DType::kFloat32)); }

  static Json StockLayer(std::string_view class_name, Json config) {
    return {{"module", "keras.layers"}, {"class_name", class_name}, {"config", std::move(config)}};
  }

  static Json ClassesOf(const std::string& name, const Json& preprocessor) {
    for (const char* option : {"vocabulary_size", "num_tokens", "num_bins"}) {
      if (const Json& count = MemberOf(preprocessor.at("config"), option); !count.is_null()) return count;
    }
    throw InvalidArgument("the feature {} has no number of classes; adapt the FeatureSpace, and save it again",
                          Quoted(name));
  }

  std::string AddLayer(const std::string& name, Json layer, const Json& argument) {
    layer["name"] = layer["config"]["name"] = name;
    layer["inbound_nodes"] = Json::array({Json{{"args", Json::array({argument})}, {"kwargs", Json::object()}}});
    layers_.push_back(std::move(layer));
    return name;
  }

  void AddFeature(const std::string& name, const Json& feature) {
    Json input = DescribeInputLayer(name, ColumnOf(ParseDTypeOrString(TextOf(feature, "dtype"))));
    input["name"] = name;
    input["inbound_nodes"] = Json::array();
    layers_.push_back(std::move(input));
    inputs_[name] = Json::array({name, 0, 0});
    const Json& preprocessor = feature.at("preprocessor");
    features_[name] = {AddLayer(name + "_preprocessor", preprocessor, OutputOf(name)),
                       TextOf(feature, "output_mode") == "one_hot" ? ClassesOf(name, preprocessor) : Json()};
  }

  void AddCross(const Json& cross) {
    const Json& listed = cross.at("feature_names");
    const auto names = (listed.is_object() ? listed.at("config").at("value") : listed).get<std::vector<std::string>>();
    Json columns = Json::array();
    for (const std::string& name : names) columns.push_back(OutputOf(name + "_preprocessor"));
    const std::string name = fmt::format("{}", fmt::join(names, "_X_"));
    const Json& bins = cross.at("crossing_dim");
    crosses_[name] = {AddLayer(name, StockLayer("HashedCrossing", {{"num_bins", bins}, {"dtype", "int64"}}), columns),
                      TextOf(cross, "output_mode") == "one_hot" ? bins : Json()};
  }

  std::string Encode(const std::string& name, const Feature& feature) {
    if (feature.classes.is_null()) return feature.layer;
    return AddLayer(name + "_encoder",
                    StockLayer("CategoryEncoding", {{"num_tokens", feature.classes}, {"output_mode", "multi_hot"}}),
                    OutputOf(feature.layer));
  }

  const Json& space_;
  Json layers_ = Json::array();
  Json inputs_ = Json::object();
  std::map<std::string, Feature> features_;
  std::map<std::string, Feature> crosses_;
};

template <class Map>
void MovePreprocessorsToLayers(Map& by_path) {
  constexpr std::string_view kGroup = "preprocessors/";
  for (auto next = by_path.lower_bound(kGroup); next != by_path.end() && next->first.starts_with(kGroup);) {
    auto entry = by_path.extract(next++);
    entry.key().replace(0, kGroup.size(), "layers/");
    by_path.insert(std::move(entry));
  }
}

}  // namespace

void UnfoldFeatureSpace(Archive& archive, MemoryBudget& memory) {
  constexpr int kDepthOfFeatures = 3;
  constexpr int64_t kGrowth = 8;  // A cross becomes two layers.
  if (archive.config.find("\"FeatureSpace\"") == std::string::npos) return;
  Charge charge(memory);
  const Json description = ParseJson(archive.config, charge);
  if (const Identifier space(description); space.name != "FeatureSpace" || space.is_foreign) return;
  charge.Grow(kGrowth * charge.bytes());
  try {
    const Json config = FeatureModel(description.at("config"), KeysInOrder(archive.config, kDepthOfFeatures)).Finish();
    archive.config =
        ToText({{"module", "keras.src.models.functional"}, {"class_name", "Functional"}, {"config", config}});
  } catch (const Json::exception&) {
    throw InvalidArgument("the FeatureSpace's config does not have the form that Keras gives it");
  }
  archive.charge = std::make_shared<const Charge>(memory, archive.charge->bytes() + std::ssize(archive.config));
  MovePreprocessorsToLayers(archive.datasets);
  MovePreprocessorsToLayers(archive.vocabularies);
}

}  // namespace tensord::core
