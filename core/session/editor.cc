#include "core/session/editor.h"

#include <map>
#include <memory>
#include <optional>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/network/history.h"
#include "core/ops/function.h"
#include "core/ops/registry.h"
#include "core/session/generated_names.h"

namespace tensord::core {
namespace {

constexpr size_t kLongestPrefix = 256;
constexpr std::string_view kTensorPrefix = "keras_tensor";

}  // namespace

void Editor::AddUids(std::string_view prefix, int64_t count) {
  const Counter* counter = state_.uids.Find(prefix);
  Counter next = counter != nullptr ? *counter : Counter::Make(resources_.memory, prefix);
  next.count += count;
  state_.uids.Put(std::string(prefix), std::move(next));
}

void Editor::Clear() {
  state_ = {.generation = state_.generation + 1, .settings = state_.settings, .files = state_.files};
  state_.files.DeleteExpired();
}

int64_t Editor::NextUid(std::string_view prefix) {
  if (prefix.size() > kLongestPrefix) {
    throw InvalidArgument("the prefix {} is too long; use at most {} bytes", Quoted(prefix), kLongestPrefix);
  }
  AddUids(prefix, 1);
  return state_.uids.Find(prefix)->count;
}

void Editor::SkipUids(std::string_view prefix, int64_t last) {
  const Counter* counter = state_.uids.Find(prefix);
  if (const int64_t count = counter != nullptr ? counter->count : 0; count < last) AddUids(prefix, last - count);
}

std::string Editor::GenerateName(std::string_view prefix) {
  const int64_t earlier = NextUid(prefix) - 1;
  return earlier == 0 ? std::string(prefix) : fmt::format("{}_{}", prefix, earlier);
}

std::string Editor::ClaimName(std::string_view wanted, std::string_view prefix) {
  state_.CheckFree(wanted);
  std::string name(wanted);
  while (name.empty() || state_.names.Find(name) != nullptr) name = AvoidingOps(GenerateName(prefix));
  return name;
}

std::vector<const Source*> Editor::Bind(std::string name, Argument value, std::shared_ptr<const Function> function) {
  Binding binding = Binding::Make(resources_.memory, name, std::move(value), std::move(function));
  std::vector<const Source*> added = Retain(binding.value);
  if (const auto* object = binding.value.get<ObjectRef>()) state_.objects.AddNames(object->id, 1);
  state_.names.Put(std::move(name), std::move(binding));
  return added;
}

std::vector<const Source*> Editor::Retain(const Argument& tensors) {
  std::vector<const Source*> added;
  std::vector<const Source*> pending;
  tensors.ForEachSymbol([&](const Symbol& tensor) { pending.push_back(tensor.source.get()); });
  for (size_t done = 0; !pending.empty(); ++done) {
    resources_.cancellation.CheckAtTimes(done);
    const Source* source = pending.back();
    pending.pop_back();
    const Kept* before = state_.sources.Find(source);
    if (before == nullptr) {
      added.push_back(source);
      state_.graph_bytes += GraphBytes(*source);
      for (const Symbol* input : source->inputs) pending.push_back(input->source.get());
    }
    Kept kept = before != nullptr ? *before : Kept{};
    ++kept.users;
    state_.sources.Put(source, std::move(kept));
  }
  return added;
}

void Editor::LetGo(const Source& root) {
  std::vector pending{&root};
  std::vector<Symbol> alive;  // Those of `pending` that only a dropped object had.
  for (size_t done = 0; !pending.empty(); ++done) {
    resources_.cancellation.CheckAtTimes(done);
    const Source* source = pending.back();
    pending.pop_back();
    Kept kept = *state_.sources.Find(source);
    if (--kept.users > 0) {
      state_.sources.Put(source, std::move(kept));
      continue;
    }
    if (kept.value) state_.SetValue(*source, std::nullopt);
    state_.graph_bytes -= GraphBytes(*source);
    state_.sources.Erase(source);
    for (const Symbol* input : source->inputs) pending.push_back(input->source.get());
    for (Symbol& tensor : TakeTensors(state_.objects.ForgetVariable(*source))) {
      pending.push_back(alive.emplace_back(std::move(tensor)).source.get());
    }
  }
}

// Tells the loads of the objects that have gone.
std::vector<Symbol> Editor::TakeTensors(ObjectGraph::Dropped dropped) {
  for (const ObjectId object : dropped.objects) state_.loads.Forget(object);
  return std::move(dropped.tensors);
}

void Editor::Collect(std::vector<ObjectId> loosened) {
  for (const Symbol& tensor : TakeTensors(state_.objects.Collect(std::move(loosened), resources_.cancellation))) {
    LetGo(*tensor.source);
  }
}

// As in Keras, each op call uses up a uid of its own prefix, and each unnamed result one of keras_tensor. The calls
// inside a layer do not count.
void Editor::CountCalls(const Argument& results, std::span<const Source* const> added, int64_t named_results) {
  std::map<std::string_view, int64_t> counts{{kTensorPrefix, -named_results}};
  std::unordered_set<const Source*> uncounted(added.begin(), added.end());
  std::vector<const Source*> pending;
  results.ForEachSymbol([&](const Symbol& result) { pending.push_back(result.source.get()); });
  while (!pending.empty()) {
    const Source* source = pending.back();
    pending.pop_back();
    if (uncounted.erase(source) == 0 || (source->kind != Source::Kind::kCall && !source->detached)) continue;
    if (const std::optional<LayerCall> call = LayerCall::Of(*source)) {
      counts[kTensorPrefix] += call->output_count();
      for (const Symbol& input : call->inputs()) pending.push_back(input.source.get());
      continue;
    }
    for (const Symbol* input : source->inputs) pending.push_back(input->source.get());
    counts[kTensorPrefix] += std::ssize(source->types);
    if (const OpDef* op = source->op) ++counts[op->canonical_name.empty() ? op->name : op->canonical_name];
  }
  for (const auto& [prefix, count] : counts) {
    if (count > 0) AddUids(prefix, count);
  }
}

NamedTensor Editor::CreateVariable(std::string_view name, AnyTensor value, bool trainable) {
  NamedTensor variable{ClaimName(name, "variable")};
  variable.symbol = MakeVariable(resources_.memory, variable.name, TypeOf(value), trainable);
  Bind(variable.name, variable.symbol);
  Assign(*variable.symbol.source, std::move(value));
  return variable;
}

Symbol Editor::CreateUnnamedVariable(std::string own_name, TensorType type, bool trainable) {
  Symbol variable = MakeVariable(resources_.memory, std::move(own_name), std::move(type), trainable);
  Hold(variable);
  return variable;
}

std::string Editor::Name(std::string_view name, std::string_view prefix, Argument value) {
  std::string claimed = ClaimName(name, prefix);
  if (const auto* object = value.get<ObjectRef>(); object != nullptr && !name.empty()) {
    NoteChosenName(state_.objects, object->id, name, resources_.memory);
  }
  Bind(claimed, std::move(value));
  return claimed;
}

NamedTensor Editor::CreatePlaceholder(std::string_view name, TensorType type, bool record_history) {
  NamedTensor placeholder{ClaimName(name, kTensorPrefix)};
  placeholder.symbol = MakePlaceholder(resources_.memory, placeholder.name, std::move(type), record_history);
  Bind(placeholder.name, placeholder.symbol);
  return placeholder;
}

std::vector<NamedTensor> Editor::Define(std::string_view name, std::span<const Symbol> tensors, bool is_list) {
  state_.CheckFree(name);
  // The steps on the way take their uids before the results are named, so the graph is held while they are counted.
  Argument list = Argument::List{{tensors.begin(), tensors.end()}};
  CountCalls(list, Retain(list), std::ssize(tensors));

  std::vector<NamedTensor> defined;
  for (const Symbol& tensor : tensors) {
    const std::string wanted =
        is_list && !name.empty() ? fmt::format("{}_{}", name, defined.size()) : std::string(name);
    defined.push_back({ClaimName(wanted, kTensorPrefix), tensor});
    Bind(defined.back().name, tensor);
    LetGo(*tensor.source);
  }
  if (is_list && !name.empty()) Bind(std::string(name), std::move(list));
  return defined;
}

const Function& Editor::CreateFunction(std::string_view name, std::vector<NamedTensor> inputs,
                                       Computation computation) {
  const auto function = std::make_shared<const Function>(ClaimName(name, "function"), std::move(inputs),
                                                         std::move(computation), resources_);
  CountCalls(function->Tensors(), Bind(function->name(), function->Tensors(), function), 0);
  return *function;
}

void Editor::Assign(const Source& variable, AnyTensor value) {
  assert(MayEqual(TypeOf(value), variable.types[0]));
  state_.SetValue(variable, std::move(value));
}

void Editor::AssignInStore(const Source& variable, std::shared_ptr<const Blob> bytes) {
  assert(is_durable_ && bytes->size() == std::get<Tensor>(state_.ValueOf(variable)).bytes());
  state_.values_for_store.Put(&variable, std::move(bytes));
}

void Editor::Release(std::string_view name) {
  const Argument& value = state_.Find(name).value;
  value.ForEachSymbol([&](const Symbol& symbol) { LetGo(*symbol.source); });
  if (const auto* object = value.get<ObjectRef>()) {
    state_.objects.AddNames(object->id, -1);
    Collect({object->id});
  }
  state_.names.Erase(name);
}

}  // namespace tensord::core
