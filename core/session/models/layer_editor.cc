#include "core/session/models/layer_editor.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/identifier.h"
#include "core/models/layer.h"
#include "core/models/layer_description.h"
#include "core/models/network/capture.h"
#include "core/models/network/run.h"
#include "core/models/serialization.h"
#include "core/models/weights.h"
#include "core/session/generated_names.h"

namespace tensord::core {
namespace {

// Running a model recurses into the models in it.
constexpr int kDeepestNesting = 64;

int NestingOf(const ObjectGraph& objects, ObjectId layer, std::unordered_map<ObjectId, int>& known) {
  if (!objects[layer].is_layer()) return 0;
  if (const auto found = known.find(layer); found != known.end()) return found->second;
  int deepest = 0;
  for (const ObjectGraph::Child& child : objects.Children(layer)) {
    deepest = std::max(deepest, NestingOf(objects, child.id, known));
  }
  return known[layer] = deepest + 1;
}

// Keras gives the parts of a shared layer ids only from their second mention on.
Json WithoutSharedIds(Json value) {
  EraseKeysWithin(value, std::array{"shared_object_id"});
  return value;
}

}  // namespace

LayerEditor::Named LayerEditor::CreateLayer(std::string_view name, std::string_view class_name,
                                            std::string_view config) {
  Charge charge(objects_.resources().memory);
  Json description{{"class_name", class_name}};
  try {
    if (!config.empty()) description["config"] = ParseJson(config, charge);
  } catch (const Error& error) {
    throw error.At("config");
  }
  Problems problems(Problems::Origin::kCaller);
  CheckLayerDescription(description, objects_.editor().state().settings, problems);
  problems.ThrowIfAny();
  std::string own_name(TextOf(description["config"], "name"));
  // A config that came from `get_config` has the name that Keras or this server generated.
  if (own_name == ToSnakeCase(TextOf(description, "class_name"))) own_name = AvoidingOps(std::move(own_name));
  const Named layer = Name(name.empty() ? own_name : name, CreateTree(std::move(description), false));
  BuildIfPossible(layer.id);
  return layer;
}

LayerEditor::Named LayerEditor::CreateSequential(std::string_view name, std::span<const ObjectId> layers,
                                                 const std::optional<NamedTensor>& input) {
  const Charge charge(objects_.resources().memory, std::ssize(layers) * kBytesPerSource);
  Json entries = Json::array();
  std::set<std::string> names;
  if (input) entries.push_back(DescribeInputLayer(*names.insert(input->name).first, input->symbol.type()));
  for (const ObjectId id : layers) {
    const Object& layer = objects_.objects()[id];
    CheckIsLayer(layer);
    if (!names.insert(layer.own_name).second) {
      throw InvalidArgument("the model has two layers named {}; give each its own name", Quoted(layer.own_name));
    }
    entries.push_back({{"class_name", layer.definition->class_name()}, {"name", layer.own_name}});
  }
  return CreateModel(name, "Sequential", {{"layers", std::move(entries)}}, layers);
}

LayerEditor::Named LayerEditor::CreateFunctional(std::string_view name, std::span<const NamedTensor> inputs,
                                                 std::span<const Symbol> outputs) {
  std::vector<NamedInput> named;
  for (const auto& [input, tensor] : inputs) named.emplace_back(input, tensor);
  std::vector<ObjectId> layers;
  Json config = CaptureNetwork(
      objects_.objects(), named, outputs, [&](const Symbol& constant) { return objects_.scope().Evaluate(constant); },
      objects_.resources(), layers);
  return CreateModel(name, "Functional", std::move(config), layers);
}

LayerEditor::Named LayerEditor::CreateModel(std::string_view name, std::string_view class_name, Json config,
                                            std::span<const ObjectId> layers) {
  std::unordered_map<ObjectId, int> nestings;
  for (const ObjectId layer : layers) {
    if (NestingOf(objects_.objects(), layer, nestings) < kDeepestNesting) continue;
    throw InvalidArgument("models nest at most {} deep; make this one of their layers instead", kDeepestNesting);
  }
  config["dtype"] = ToString(objects_.editor().state().settings.floatx);
  const Named model =
      Name(name, CreateObject({{"class_name", class_name}, {"config", std::move(config)}}, layers, false));
  BuildIfPossible(model.id);
  return model;
}

ObjectId LayerEditor::Create(Json description) {
  const ObjectId layer = CreateTree(std::move(description), false);
  BuildIfPossible(layer);
  for (const ObjectId id : LayersWithin(objects_.objects(), layer)) ReserveName(objects_.objects()[id]);
  return layer;
}

// If it is like a generated one, later layers get others, and so can be in one model with it.
void LayerEditor::ReserveName(const Object& layer) {
  if (!layer.definition) return;
  const std::string prefix = PrefixOfLayer(layer);
  const std::string_view name = layer.own_name;
  int32_t number = 0;
  if (name.starts_with(prefix + '_')) std::from_chars(name.begin() + prefix.size() + 1, name.end(), number);
  if (name == prefix || number > 0) objects_.editor().SkipUids(prefix, int64_t{number} + 1);
}

ObjectId LayerEditor::CreateTree(Json description, bool is_in_frozen_layer) {
  Json& config = description["config"];
  std::vector<ObjectId> layers;
  if (config.contains("layers")) {
    for (Json& entry : config["layers"]) {
      if (KindOfEntry(entry) != EntryKind::kLayer) continue;
      std::string name(NameOfEntry(entry));
      if (name.empty()) name = objects_.editor().GenerateName(ToSnakeCase(TextOf(entry, "class_name")));
      entry["name"] = entry["config"]["name"] = name;
      layers.push_back(CreateEntry(entry, is_in_frozen_layer));
    }
  }
  return CreateObject(description, layers, is_in_frozen_layer || MemberOf(config, "trainable") == false);
}

// Keras describes a layer in full in each model that shares it, under one id.
ObjectId LayerEditor::CreateEntry(Json& entry, bool is_in_frozen_layer) {
  Json description{{"class_name", entry["class_name"]}, {"config", std::move(entry["config"])}};
  const Json shared_id = MemberOf(entry, "shared_object_id");
  for (const char* taken : {"config", "shared_object_id"}) entry.erase(taken);
  if (shared_id.is_null()) return CreateTree(std::move(description), is_in_frozen_layer);

  std::string key = ToText(shared_id) + ToText(WithoutSharedIds(description));
  if (const auto known = shared_.find(key); known != shared_.end()) return known->second;
  shared_charge_.Grow(std::ssize(key));
  const ObjectId layer = CreateTree(std::move(description), is_in_frozen_layer);
  shared_.emplace(std::move(key), layer);
  return layer;
}

ObjectId LayerEditor::CreateObject(const Json& description, std::span<const ObjectId> layers, bool frozen) {
  Json definition{{"class_name", description["class_name"]}, {"config", description["config"]}};
  definition["config"].erase("name");
  definition["config"].erase("trainable");
  const bool is_model = FindLayerClass(TextOf(description, "class_name")).is_model();
  const ObjectId id = objects_.Create(
      {.kind = is_model ? ObjectKind::kModel : ObjectKind::kLayer,
       .length = std::ssize(layers),
       .own_name = std::string(TextOf(description["config"], "name")),
       .definition = std::make_shared<const Definition>(std::move(definition), objects_.resources().memory),
       .frozen = frozen});
  for (int64_t place = 0; const ObjectId layer : layers) objects_.Link(id, std::to_string(place++), layer);
  return id;
}

void LayerEditor::BuildIfPossible(ObjectId layer) {
  const Object object = objects_.objects()[layer];
  if (object.kind != ObjectKind::kModel) return;
  const Network network(object.definition->json());
  if (!network.has_input_types()) return;
  Tracing tracing = NewTracing();
  CallLayer(tracing, layer, {{Expr(InputPlaceholders(tracing, network)).value()}});
}

LayerEditor::Named LayerEditor::Name(std::string_view name, ObjectId layer) {
  const std::string prefix = PrefixOfLayer(objects_.objects()[layer]);
  std::string claimed = objects_.editor().Name(name, prefix, ObjectRef{layer});
  if (Object object = objects_.objects()[layer]; object.own_name.empty()) {
    // Within a model it hides nothing, and so has the name that Keras would give it.
    object.own_name = name.empty() && claimed == AvoidingOps(prefix) ? prefix : claimed;
    objects_.Replace(layer, std::move(object));
  }
  return {layer, std::move(claimed)};
}

void LayerEditor::SetTrainable(ObjectId layer, bool trainable) {
  for (const ObjectId id : LayersWithin(objects_.objects(), layer)) {
    Object object = objects_.objects()[id];
    if (std::exchange(object.frozen, !trainable) == trainable) objects_.Replace(id, std::move(object));
  }
}

void LayerEditor::SetPrecision(ObjectId layer, Precision precision) {
  for (const ObjectId id : LayersWithin(objects_.objects(), layer)) {
    const Definition* definition = objects_.objects()[id].definition.get();
    if (definition != nullptr) Redefine(id, definition->WithPrecision(precision));
  }
}

Tracing LayerEditor::NewTracing() {
  return {.objects = objects_.objects(),
          .context = {objects_.editor().state().settings, objects_.resources()},
          .builder = [this]() -> Builder& { return *this; }};
}

Symbol LayerEditor::AddWeight(ObjectId layer, std::string_view name, const TensorType& type, bool trainable,
                              FunctionRef<Initializer()> initializer) {
  VariablePlan plan{.name = std::string(name), .type = type, .trainable = trainable};
  if (weights_ == Weights::kInitialized) plan.initializer = initializer();
  const ObjectId variable = objects_.CreateVariable(std::move(plan));
  objects_.Adopt(layer, name, variable);
  return objects_.objects()[variable].variable;
}

Symbol LayerEditor::AddState(ObjectId layer, std::string_view name, const TensorType& type) {
  const ObjectId state =
      objects_.CreateVariable({.name = std::string(name), .type = type, .trainable = false, .initializer = Zeros()});
  objects_.Adopt(layer, name, state);
  return objects_.objects()[state].variable;
}

ObjectId LayerEditor::AddInnerLayer(ObjectId layer, std::string_view name, const Json& description) {
  const bool frozen = objects_.objects()[layer].frozen;
  Json named = description;
  if (!description.is_null() && !MemberOf(named["config"], "name").is_string()) named["config"]["name"] = name;
  const ObjectId inner =
      description.is_null()
          ? objects_.Create({.kind = ObjectKind::kLayer, .own_name = std::string(name), .frozen = frozen})
          : CreateTree(std::move(named), frozen);
  objects_.Adopt(layer, name, inner);
  return inner;
}

void LayerEditor::Redefine(ObjectId layer, Json definition) {
  Object object = objects_.objects()[layer];
  object.definition = std::make_shared<const Definition>(std::move(definition), objects_.resources().memory);
  objects_.Replace(layer, std::move(object));
}

}  // namespace tensord::core
