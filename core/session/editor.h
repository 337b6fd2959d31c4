#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/resources.h"
#include "core/ops/computation.h"
#include "core/ops/named_tensor.h"
#include "core/session/prepared_graphs.h"
#include "core/session/state.h"

namespace tensord::core {

// The changes that can be made to a session, on a private copy of its state. After a method throws, the copy is only
// fit to be dropped. A name to create is generated if empty; otherwise it must pass CheckName and be free.
class Editor {
 public:
  Editor(State state, const Resources& resources, bool is_durable = false)
      : state_(std::move(state)), resources_(resources), is_durable_(is_durable) {}

  const State& state() const { return state_; }
  const Resources& resources() const { return resources_; }
  bool is_durable() const { return is_durable_; }
  State Finish() && {
    PreparedGraphs::Renew(state_);
    return std::move(state_);
  }

  Settings& settings() { return state_.settings; }
  Files& files() { return state_.files; }
  // For ObjectEditor, which keeps these two in step with the rest.
  ObjectGraph& objects() { return state_.objects; }
  Loads& loads() { return state_.loads; }

  int64_t NextUid(std::string_view prefix);
  // `prefix`, then `prefix_1` and so on.
  std::string GenerateName(std::string_view prefix);
  // Makes the next one higher than `last`.
  void SkipUids(std::string_view prefix, int64_t last);
  void ResetUids() { state_.uids = {}; }

  // Drops all but the settings and the files that have not expired, and starts a new generation.
  void Clear();

  NamedTensor CreateVariable(std::string_view name, AnyTensor value, bool trainable);
  NamedTensor CreatePlaceholder(std::string_view name, TensorType type, bool record_history);
  // Names the results of new op calls. A list with a name gives NAME_0, NAME_1 and so on, and is itself NAME.
  std::vector<NamedTensor> Define(std::string_view name, std::span<const Symbol> tensors, bool is_list);
  const Function& CreateFunction(std::string_view name, std::vector<NamedTensor> inputs, Computation computation);

  // `value` must have the variable's type.
  void Assign(const Source& variable, AnyTensor value);
  // For a dense variable of a durable session, when there is no room for its old value beside the new one. The bytes go
  // straight to the store, the rest of this edit sees the old value, and after the commit the session leaves memory.
  void AssignInStore(const Source& variable, std::shared_ptr<const Blob> bytes);
  void Release(std::string_view name);

  // Names an object, or a variable that the session has. Gives the name.
  std::string Name(std::string_view name, std::string_view prefix, Argument value);
  // It begins with one user, and has to be assigned before the editor finishes.
  Symbol CreateUnnamedVariable(std::string own_name, TensorType type, bool trainable);
  // Adds a user, on behalf of an object.
  void Hold(const Symbol& tensor) { Retain(tensor); }
  // As ObjectGraph::Collect, and drops what only those objects held.
  void Collect(std::vector<ObjectId> loosened);

 private:
  std::string ClaimName(std::string_view wanted, std::string_view prefix);
  void AddUids(std::string_view prefix, int64_t count);
  // These add users to sources, and return the sources that are thereby new to the session.
  std::vector<const Source*> Bind(std::string name, Argument value, std::shared_ptr<const Function> function = nullptr);
  std::vector<const Source*> Retain(const Argument& tensors);
  void LetGo(const Source& root);
  std::vector<Symbol> TakeTensors(ObjectGraph::Dropped dropped);
  void CountCalls(const Argument& results, std::span<const Source* const> added, int64_t named_results);

  State state_;
  Resources resources_;
  bool is_durable_;
};

}  // namespace tensord::core
