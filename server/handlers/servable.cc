#include "server/handlers/servable.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "core/base/text.h"
#include "core/models/traced.h"
#include "core/session/generated_names.h"
#include "core/session/models/calling.h"
#include "server/handlers/call.h"
#include "server/serving/folder_model.h"

namespace tensord::server {
namespace {

using core::NotFound;
using core::Quoted;

bool HasModelOrFunction(const core::State& state, const std::string& name) {
  const core::Binding* binding = state.names.Find(name);
  if (binding == nullptr) return false;
  const auto* object = binding->value.get<core::ObjectRef>();
  if (object == nullptr) return binding->function != nullptr;
  return state.objects[object->id].is_model() || state.objects[object->id].function;
}

// Whether the name means a traced model, or one of its functions.
bool IsTraced(const core::State& state, std::string_view name) {
  const auto* object = state.Find(name).value.get<core::ObjectRef>();
  return object != nullptr && (state.objects[object->id].is_traced() || state.objects[object->id].function);
}

// Inference moves no seed on, so each request has to bring its own.
void FeedRandomSeeds(core::Scope& scope, const core::Function& function) {
  for (const auto& [variable, value] : function.computation().updates) {
    if (!IsSeed(variable)) continue;
    core::Tensor seed(scope.resources().memory, variable.type().dtype, {2});
    for (std::byte& byte : seed.mutable_span()) byte = static_cast<std::byte>(core::RandomBits());
    scope.Refeed(variable, std::move(seed));
  }
}

void CheckServable(const std::string& name, const core::Function& function, bool may_drop_updates) {
  // Clients of this protocol retry freely, and have no request id to keep an update from being made twice.
  if (!function.computation().updates.empty() && !may_drop_updates) {
    throw core::FailedPrecondition(
        "{} updates variables, such as the states of stateful layers, which inference never does; run it with "
        "TensorService.Call",
        Quoted(name));
  }
  for (const auto& [input, symbol] : function.inputs()) {
    if (!symbol.type().sparse) continue;
    throw core::FailedPrecondition(
        "the input {} of {} is sparse, which this protocol cannot carry; run it with TensorService.Call", Quoted(input),
        Quoted(name));
  }
}

}  // namespace

Servable::Servable(const Call& call, const std::string& name, const std::string& version)
    : session_(call.Acquire(std::string(call.serving().session))),
      resources_(session_->ResourcesFor(call.cancellation())),
      state_(session_->Read(/*generation=*/0, call.cancellation())) {
  const std::shared_ptr<const ModelFolder::Catalog> catalog = call.serving().folder->catalog();
  const auto model = catalog->find(name);
  if (HasModelOrFunction(*state_, name) && (model == catalog->end() || !IsGeneratedName(*state_, name))) {
    versions_ = {kSoleVersion};
    ChooseVersion(name, version);
    Open(*state_, name);
  } else {
    if (model == catalog->end()) FailUnknown(name, *catalog);
    for (const auto& [number, loaded] : model->second) versions_.push_back(number);
    ChooseVersion(name, version);
    folder_model_ = model->second.at(version_);
    Open(folder_model_->state(), FolderModel::kName);
  }
  CheckServable(name, *function_, folder_model_ || (IsTraced(*state_, name) && UpdatesOnlySeeds(*function_)));
  FeedRandomSeeds(*scope_, *function_);
}

void Servable::Open(const core::State& state, std::string_view name) {
  function_ = &FindFunction(scope_.emplace(state, session_->engine(), resources_), name);
}

void Servable::ChooseVersion(const std::string& name, const std::string& version) {
  if (versions_.empty()) {
    throw NotFound("the model {} has not loaded: its file is still arriving, or the server's log says what is wrong",
                   Quoted(name));
  }
  const std::optional<int64_t> wanted = version.empty() ? versions_.back() : ParseVersion(version);
  if (!wanted || !std::ranges::binary_search(versions_, *wanted)) {
    throw NotFound("the model {} has no version {}; use one of {}, or none for the newest", Quoted(name),
                   Quoted(version), fmt::join(versions_, ", "));
  }
  version_ = *wanted;
}

void Servable::FailUnknown(const std::string& name, const ModelFolder::Catalog& catalog) const {
  if (state_->names.Find(name) != nullptr) {
    throw NotFound("{} is neither a model nor a function; make a function of it with CreateFunction", Quoted(name));
  }
  core::NearestName nearest(name);
  ConsiderNames(*state_, nearest);
  for (const auto& [known, versions] : catalog) nearest.Consider(known);
  const std::string suggestion = nearest.Suggestion();
  throw NotFound("there is no model {} in the session {} or in --model-dir{}", Quoted(name),
                 Quoted(session_->key().name),
                 suggestion.empty() ? "; load it, or name its session in the metadata tensord-session" : suggestion);
}

}  // namespace tensord::server
