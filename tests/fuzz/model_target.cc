// The input is the name of a recorded model, and then edits to its JSON, one on each line:
//
//   12 [1, 2]     replaces the 12th value, counted from the root with each before what is in it
//   12 @40        replaces it by a copy of the 40th
//   12 axis=-1    gives it a sibling
//   12            erases it
//
// So an input is short however large the model. The edited model is loaded with its real weights, and is also made as a
// new layer. Each is then described, called, trained and saved.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "core/models/layer_class.h"
#include "core/session/models/loading.h"
#include "core/session/models/saving.h"
#include "server/handlers/model_handlers.h"
#include "server/handlers/object_codec.h"
#include "server/handlers/tensor_handlers.h"
#include "server/handlers/training_handlers.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/seed_requests.h"

namespace tensord::fuzz {
namespace {

using core::Json;

struct RecordedModel {
  core::Archive archive;
  Json configs;  // Of the model, and in an .h5 file of its training.
};

const std::map<std::string, RecordedModel>& RecordedModels() {
  static const auto* const lasting = new Sandbox(Sandbox::kAmpleTime);
  static const auto* const models = [] {
    auto* const read = new std::map<std::string, RecordedModel>;
    for (const char* extension : {".keras", ".h5"}) {
      for (const std::filesystem::path& path : FilesWithExtension("tests/data/models", extension)) {
        core::Archive archive = core::ReadArchive(core::ModelFile::Open(path), lasting->resources());
        core::Charge charge(lasting->resources().memory);
        const std::string training = archive.training_config.empty() ? "{}" : archive.training_config;
        Json configs = core::ParseJson(fmt::format("[{}, {}]", archive.config, training), charge);
        read->emplace(path.filename(), RecordedModel{std::move(archive), std::move(configs)});
      }
    }
    return read;
  }();
  return *models;
}

struct Place {
  Json* parent;
  Json::iterator value;
};

void ListPlaces(Json& parent, std::vector<Place>& places) {
  if (!parent.is_structured()) return;
  for (auto value = parent.begin(); value != parent.end(); ++value) {
    places.push_back({&parent, value});
    ListPlaces(*value, places);
  }
}

void Edit(Json& root, const std::string& line) {
  std::vector<Place> places;
  ListPlaces(root, places);
  std::istringstream words(line);
  size_t number = 0;
  if (places.empty() || !(words >> number)) return;
  const auto [parent, value] = places[number % places.size()];
  std::string text;
  std::getline(words >> std::ws, text);

  const size_t equals = text.find('=');
  const Json given = Json::parse(text.substr(equals + 1), nullptr, /*allow_exceptions=*/false);
  if (text.empty()) {
    parent->erase(value);
  } else if (text.starts_with('@') && std::istringstream(text.substr(1)) >> number) {
    *value = Json(*places[number % places.size()].value);
  } else if (!given.is_discarded() && equals == std::string::npos) {
    *value = given;
  } else if (!given.is_discarded() && parent->is_object()) {
    (*parent)[text.substr(0, equals)] = given;
  }
}

void Use(const Sandbox& sandbox, const std::string& model) {
  v1::DescribeLayerRequest describe;
  describe.set_layer(model);
  const auto described = sandbox.Try(server::DescribeLayer, describe);
  if (!described) return;

  v1::TrainOnBatchRequest train;
  train.set_model(model);
  for (const v1::TensorInfo& input : described->layer().inputs()) train.mutable_data()->add_x(Ones(input));
  for (const v1::TensorInfo& output : described->layer().outputs()) train.mutable_data()->add_y(Ones(output));
  v1::EvalRequest eval;
  eval.add_outputs(fmt::format("{}([{}])", model, fmt::join(train.data().x(), ", ")));
  sandbox.Try(server::Eval, eval);

  v1::CompileModelRequest compile;
  compile.set_model(model);
  compile.add_losses()->set_class_name("mse");
  if (!described->layer().compiled()) sandbox.Try(server::CompileModel, compile);
  sandbox.Try(server::TrainOnBatch, train);
  Succeeds([&] {
    sandbox.call().Read(describe, [&](core::Scope& scope) {
      core::ArchiveModel(scope, server::DecodeLayer(scope, model, "model"), /*with_compilation=*/true);
    });
  });
}

// Packed copies hang on the weights that they were made from, so shared weights would outlive a sandbox with its
// memory.
core::Archive WithOwnWeights(core::Archive archive, const Sandbox& sandbox) {
  for (auto& [path, weight] : archive.datasets) {
    core::Tensor own(sandbox.resources().memory, weight.dtype(), weight.sizes());
    std::ranges::copy(weight.span(), own.mutable_data());
    weight = std::move(own);
  }
  return archive;
}

void LoadAndUse(const core::Archive& recorded) {
  const Sandbox sandbox;
  v1::LoadModelResponse response;
  Succeeds([&] {
    const core::Archive archive = WithOwnWeights(recorded, sandbox);
    server::EditObjects(sandbox.call(), v1::LoadModelHeader(), response, [&](server::ObjectEdit& edit) {
      const core::ObjectId model = core::LoadModel(edit.objects, archive, /*with_compilation=*/true).id;
      edit.objects.editor().Name("m", "", core::ObjectRef{model});
    });
  });
  Use(sandbox, "m");
}

void CreateAndUse(const Json& description) {
  const Sandbox sandbox;
  v1::CreateLayerRequest create;
  create.set_name("m");
  create.set_class_name(std::string(core::TextOf(description, "class_name")));
  create.set_config(core::ToText(core::MemberOf(description, "config")));
  sandbox.Try(server::CreateLayer, create);
  Use(sandbox, "m");
}

void EditAndUse(std::string_view input) {
  std::istringstream lines{std::string(input)};
  std::string line;
  const auto recorded = std::getline(lines, line) ? RecordedModels().find(line) : RecordedModels().end();
  if (recorded == RecordedModels().end()) return;
  auto [archive, configs] = recorded->second;
  constexpr int kMostEdits = 6;  // Each copy can double the size.
  for (int edits = 0; edits < kMostEdits && std::getline(lines, line); ++edits) Edit(configs, line);

  archive.config = core::ToText(configs[0]);
  if (!archive.training_config.empty()) archive.training_config = core::ToText(configs[1]);
  LoadAndUse(archive);
  CreateAndUse(configs[0]);
}

void MutateModel(Mutator& mutator, std::string& input) {
  constexpr size_t kMostPlaces = 10'000;
  if (mutator.OneIn(4)) return mutator.MutateText(input);
  const std::string copy = fmt::format("@{}", mutator.Below(kMostPlaces));
  input += fmt::format("\n{} {}", mutator.Below(kMostPlaces), mutator.OneIn(4) ? copy : mutator.Word());
}

Strings ModelSeeds() {
  Strings seeds;
  for (const auto& [name, model] : RecordedModels()) seeds.push_back(name);
  return seeds;
}

// About as many plain values as classes and options.
Strings ModelWords() {
  const Strings values{"",   "null", "true",   "false", "0",      "1",        "-1",      "2.5",
                       "[]", "{}",   R"("x")", "[0]",   "[null]", "[[1], 2]", "[1, -1]", "4611686018427387904"};
  std::set<std::string> named;
  for (const core::LayerClass& kind : core::AllLayerClasses()) {
    named.insert(fmt::format(R"("{}")", kind.name));
    for (const core::Options::Option& option : kind.options.all()) {
      named.insert(fmt::format("{}={}", option.name, values[named.size() % values.size()]));
    }
  }
  Strings words(named.begin(), named.end());
  while (words.size() < 2 * named.size()) words.insert(words.end(), values.begin(), values.end());
  return words;
}

}  // namespace

const Target kModel{"model", EditAndUse, MutateModel, ModelSeeds, ModelWords};

}  // namespace tensord::fuzz
