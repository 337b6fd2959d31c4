#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/memory_budget.h"
#include "core/base/persistent_map.h"
#include "core/graph/settings.h"
#include "core/objects/loads.h"
#include "core/objects/object_graph.h"
#include "core/ops/argument.h"
#include "core/ops/source.h"
#include "core/session/files.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

class Function;
class PreparedGraphs;

// What a name in a session means: a tensor, a list of tensors, an object, or a function.
struct Binding {
  // Charges for a place in the session under `name`.
  static Binding Make(MemoryBudget& memory, std::string_view name, Argument value,
                      std::shared_ptr<const Function> function = nullptr);

  // `value`. Throws Error(kInvalidArgument) for a function, which is no value.
  const Argument& Tensors(std::string_view name) const;

  Argument value;  // For a function, the tensors that it keeps in the session.
  std::shared_ptr<const Function> function;
  Charge charge;
};

// A source that a name leads to. It leaves the session with its last user.
struct Kept {
  int64_t users = 0;               // Uses by names, by objects and by other kept sources.
  std::optional<AnyTensor> value;  // Of a variable.
};

struct Counter {
  // Charges for a place in the session under `prefix`.
  static Counter Make(MemoryBudget& memory, std::string_view prefix, int64_t count = 0);

  int64_t count;
  std::shared_ptr<const Charge> charge;
};

// One version of a session. A copy is cheap and shares all that it does not change.
struct State {
  uint64_t generation = 0;
  Settings settings;
  Files files;
  PersistentMap<std::string, Binding> names;
  PersistentMap<std::string, Counter> uids;
  PersistentMap<const Source*, Kept> sources;
  // See Editor::AssignInStore. No version that calls can read has any.
  PersistentMap<const Source*, std::shared_ptr<const Blob>> values_for_store;
  ObjectGraph objects;
  Loads loads;
  std::shared_ptr<PreparedGraphs> prepared;  // Null, or perhaps that of an earlier version while this one is edited.
  int64_t variable_count = 0;
  int64_t variable_bytes = 0;
  int64_t graph_bytes = 0;  // Of `sources`, as by GraphBytes.

  // Throws Error(kNotFound), suggesting the nearest name.
  const Binding& Find(std::string_view name) const;

  // Throws Error(kAlreadyExists) if the name is taken, and what CheckName does. An empty name is left to be generated.
  void CheckFree(std::string_view name) const;

  const AnyTensor& ValueOf(const Source& variable) const { return *sources.Find(&variable)->value; }
  // For a variable among `sources`. It keeps the count and the bytes of the variables in step.
  void SetValue(const Source& variable, std::optional<AnyTensor> value);
};

// What a source takes, with its constant.
int64_t GraphBytes(const Source& source);

class NearestName;

// Shows `nearest` the session's names, or in a huge session as many as a failing call has time for.
void ConsiderNames(const State& state, NearestName& nearest);

// Throws Error(kInvalidArgument) unless `name` is a Python identifier of a reasonable length.
void CheckName(std::string_view name);

}  // namespace tensord::core
