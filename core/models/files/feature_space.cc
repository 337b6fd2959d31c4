#include "core/models/files/feature_space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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
  // From the group of each preprocessor in the file, to that of its layer in a file of the model.
  using Moves = std::map<std::string, std::string>;

  // `order` has the names of the features, among others, as the file lists them.
  FeatureModel(const Json& space, const std::vector<std::string>& order) : space_(space) {
    for (const std::string& name : order) {
      const Json& feature = MemberOf(MemberOf(space, "features"), name);
      if (!feature.is_null() && !features_.contains(name)) AddFeature(name, feature.at("config"));
    }
    for (const Json& cross : MemberOf(space, "crosses")) AddCross(cross.at("config"));
  }

  Json Finish(Moves& moves) && {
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
    PutInKerasOrder(outputs, moves);
    return {{"name", "feature_space"}, {"layers", layers_}, {"input_layers", inputs_}, {"output_layers", outputs}};
  }

 private:
  struct Feature {
    std::string layer;
    Json classes;  // Null unless it is to be encoded as one hot.
  };

  struct Place {
    std::vector<std::string> parents;
    std::string saved_group;  // Of a preprocessor.
    int64_t depth = 0;
    int64_t met = -1;
  };
  using Counts = std::map<std::string, int64_t>;

  static std::string NextGroupIn(std::string_view list, const Json& layer, Counts& counts) {
    const std::string stem = ToSnakeCase(TextOf(layer, "class_name"));
    const int64_t earlier = counts[stem]++;
    return earlier == 0 ? fmt::format("{}/{}/", list, stem) : fmt::format("{}/{}_{}/", list, stem, earlier);
  }

  void Meet(const std::string& layer, int64_t depth) {
    Place& place = places_[layer];
    if (place.met < 0) place.met = clock_++;
    place.depth = std::max(place.depth, depth);
    for (const std::string& parent : place.parents) Meet(parent, depth + 1);
  }

  // Furthest from the outputs first, and among equals as a walk from those meets them. Keras numbers groups so.
  void PutInKerasOrder(const Json& outputs, Moves& moves) {
    for (const Json& port : outputs.is_object() ? outputs : Json::array({outputs})) Meet(port[0].get<std::string>(), 0);
    const auto place_of = [&](const Json& layer) -> const Place& { return places_[std::string(NameOfEntry(layer))]; };
    std::ranges::sort(layers_, {},
                      [&](const Json& layer) { return std::pair(-place_of(layer).depth, place_of(layer).met); });
    Counts counts;
    for (const Json& layer : layers_) {
      const std::string group = NextGroupIn("layers", layer, counts);
      if (const std::string& saved = place_of(layer).saved_group; !saved.empty()) moves[saved] = group;
    }
  }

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
    Place place;
    for (const Json& tensor : argument.is_array() ? argument : Json::array({argument})) {
      place.parents.push_back(tensor["config"]["keras_history"][0].get<std::string>());
    }
    if (!MemberOf(MemberOf(space_, "features"), name).is_null() || !places_.emplace(name, std::move(place)).second) {
      throw InvalidArgument("the FeatureSpace needs the name {} twice; rename a feature", Quoted(name));
    }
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
    places_[features_[name].layer].saved_group = NextGroupIn("preprocessors", preprocessor, saved_counts_);
  }

  const std::string& LayerOfFeature(const std::string& name) const {
    if (const auto feature = features_.find(name); feature != features_.end()) return feature->second.layer;
    throw InvalidArgument("a cross names {}, which is no feature", Quoted(name));
  }

  void AddCross(const Json& cross) {
    const Json& listed = cross.at("feature_names");
    const auto names = (listed.is_object() ? listed.at("config").at("value") : listed).get<std::vector<std::string>>();
    Json columns = Json::array();
    for (const std::string& name : names) columns.push_back(OutputOf(LayerOfFeature(name)));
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
  std::vector<Json> layers_;
  std::map<std::string, Place> places_;
  int64_t clock_ = 0;
  Counts saved_counts_;
  Json inputs_ = Json::object();
  std::map<std::string, Feature> features_;
  std::map<std::string, Feature> crosses_;
};

template <class Map>
void MoveGroups(Map& by_path, const FeatureModel::Moves& moves) {
  for (const auto& [from, to] : moves) {
    for (auto next = by_path.lower_bound(from); next != by_path.end() && next->first.starts_with(from);) {
      auto entry = by_path.extract(next++);
      entry.key().replace(0, from.size(), to);
      by_path.insert(std::move(entry));
    }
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
  FeatureModel::Moves moves;
  try {
    const Json config =
        FeatureModel(description.at("config"), KeysInOrder(archive.config, kDepthOfFeatures)).Finish(moves);
    archive.config =
        ToText({{"module", "keras.src.models.functional"}, {"class_name", "Functional"}, {"config", config}});
  } catch (const Json::exception&) {
    throw InvalidArgument("the FeatureSpace's config does not have the form that Keras gives it");
  }
  archive.charge = std::make_shared<const Charge>(memory, archive.charge->bytes() + std::ssize(archive.config));
  MoveGroups(archive.datasets, moves);
  MoveGroups(archive.vocabularies, moves);
}

}  // namespace tensord::core
