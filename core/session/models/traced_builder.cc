#include "core/session/models/traced_builder.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/traced.h"
#include "core/models/weights.h"
#include "core/objects/subscript.h"

namespace tensord::core {
namespace {

// Hands out names, and numbers those that it has handed out before.
class DistinctNames {
 public:
  std::string Claim(std::string_view what, const std::string& wanted) {
    CheckObjectName(what, wanted);
    std::string name = wanted;
    while (!repeats_.emplace(name, 0).second) name = fmt::format("{}_{}", wanted, ++repeats_[wanted]);
    return name;
  }

 private:
  std::map<std::string, int64_t> repeats_;
};

// A variable from a checkpoint may be named by any bytes, where a file takes only UTF-8.
bool IsPlainText(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
}

void CheckFunctionName(std::string_view name) {
  CheckName(name);
  if (std::ranges::count(std::array{kWeightsEdge, kStateEdge, kOptimizerEdge, kSaveCounterEdge}, name) == 0) return;
  throw InvalidArgument("a model has another use for the name {}; choose another for the function", Quoted(name));
}

void CheckUpdates(const Computation& computation) {
  std::unordered_set<SymbolKey> updated;
  for (const auto& [variable, value] : computation.updates) {
    if (variable.source->kind != Source::Kind::kVariable || !updated.insert(variable).second) {
      throw InvalidArgument("each update must be of another variable");
    }
    CheckAssignable(value.type(), *variable.source);
  }
}

void CheckNameCount(std::string_view what, size_t given, size_t wanted) {
  if (given == 0 || given == wanted) return;
  throw InvalidArgument("it has {} {}, but {} names are given; give one for each", wanted, what, given);
}

}  // namespace

TracedBuilder::TracedBuilder(ObjectEditor& objects, std::string_view own_name, std::string_view class_name)
    : objects_(objects) {
  CheckObjectName("a model", own_name);
  CheckObjectName("a class", class_name);
  Json definition{{"class_name", TracedModelClass().name},
                  {"config", {{"traced_class", class_name}, {"dtype", "float32"}}}};
  model_ = objects.Create(
      {.kind = ObjectKind::kTracedModel,
       .own_name = std::string(own_name),
       .definition = std::make_shared<const Definition>(std::move(definition), objects.resources().memory)});
  for (const std::string_view edge : {kWeightsEdge, kStateEdge}) {
    objects.Link(model_, edge, objects.Create({.kind = ObjectKind::kDict, .frozen = true}));
  }
}

void TracedBuilder::AddVariable(std::string_view edge, std::string_view path, const Symbol& variable) {
  CheckObjectName("a variable", path);
  const ObjectId dict = objects_.objects().FindChild(model_, edge);
  if (objects_.objects().FindChild(dict, path) != kNoObject) {
    throw InvalidArgument("two variables have the path {}; give each its own", Quoted(path));
  }
  if (!variables_.insert(variable).second) {
    throw InvalidArgument("the variable {} is listed under another path too; list it once", Quoted(path));
  }
  objects_.Link(dict, path, Track(objects_.editor().objects(), variable, objects_.resources().memory));
}

void TracedBuilder::AddFunction(const std::string& name, std::vector<NamedTensor> inputs, Computation computation,
                                std::vector<std::string> output_names) {
  CheckFunctionName(name);
  if (objects_.objects().FindChild(model_, name) != kNoObject) {
    throw InvalidArgument("two functions have the name {}; give each its own", Quoted(name));
  }
  CheckUpdates(computation);
  DistinctNames of_inputs;
  DistinctNames of_outputs;
  for (NamedTensor& input : inputs) input.name = of_inputs.Claim("an input", input.name);
  for (std::string& output : output_names) output = of_outputs.Claim("an output", output);
  const auto function = std::make_shared<const Function>(name, std::move(inputs), std::move(computation),
                                                         objects_.resources(), std::move(output_names));
  AddUnlistedVariables(*function);
  objects_.Link(model_, name, objects_.Create({.kind = ObjectKind::kFunction, .own_name = name, .function = function}));
}

void TracedBuilder::AddFunction(const std::string& name, const Function& function, std::vector<std::string> input_names,
                                std::vector<std::string> output_names) {
  std::vector<NamedTensor> inputs = function.inputs();
  CheckNameCount("inputs", input_names.size(), inputs.size());
  CheckNameCount("outputs", output_names.size(), function.output_names().size());
  for (size_t i = 0; i < input_names.size(); ++i) inputs[i].name = std::move(input_names[i]);
  if (output_names.empty()) output_names = function.output_names();
  AddFunction(name, std::move(inputs), function.computation(), std::move(output_names));
}

void TracedBuilder::AddUnlistedVariables(const Function& function) {
  const ObjectId state = objects_.objects().FindChild(model_, kStateEdge);
  const auto add = [&](const Symbol& leaf) {
    if (leaf.source->kind != Source::Kind::kVariable || variables_.contains(leaf)) return;
    std::string path = leaf.source->name;
    while (!IsPlainText(path) || objects_.objects().FindChild(state, path) != kNoObject) {
      path = fmt::format("variable_{}", ++renamed_count_);
    }
    AddVariable(kStateEdge, path, leaf);
  };
  function.Walk(add, [](const Source&) {}, objects_.resources().cancellation);
}

ObjectId TracedBuilder::Finish() const {
  const Function* predict = FindTracedFunction(objects_.objects(), model_, kPredict);
  if (predict == nullptr || predict->output_names().empty()) {
    throw InvalidArgument("a traced model needs a function 'predict' that has an output; give one");
  }
  return model_;
}

}  // namespace tensord::core
