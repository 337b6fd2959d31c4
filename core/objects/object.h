#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/memory_budget.h"
#include "core/objects/initializer.h"
#include "core/ops/argument.h"

namespace tensord::core {

class Definition;
class Function;

// Later objects have higher ids.
using ObjectId = int64_t;
inline constexpr ObjectId kNoObject = 0;

// From the root of numbered checkpoints to their count.
inline constexpr std::string_view kSaveCounterEdge = "save_counter";

// The numbers are those of stored sessions, and but for the last those of the API.
enum class ObjectKind : uint8_t {
  kPlain = 1,
  kList = 2,
  kDict = 3,
  kCheckpoint = 4,
  kTemplate = 5,
  kVariable = 6,
  kFrozenSaver = 7,  // A copy of an object that cannot change. It shares the original's variables.
  kLoadStatus = 8,   // It has the id of its load, and one edge, to the root of that load.
  kLayer = 9,
  kModel = 10,  // Its layers are its children "0", "1" and so on.
  kOptimizer = 11,
  kFunction = 12,
  kTracedModel = 13,  // Its children are functions, and two frozen dicts of variables.
};

// "a list", "a frozen saver".
std::string_view Describe(ObjectKind kind);

// TensorFlow's trackable, without its edges.
struct Object {
  bool is_variable() const { return kind == ObjectKind::kVariable; }
  bool is_layer() const { return kind == ObjectKind::kLayer || is_model(); }
  bool is_model() const { return kind == ObjectKind::kModel || is_traced(); }
  bool is_traced() const { return kind == ObjectKind::kTracedModel; }
  bool has_initializer() const { return initializer || initial_value.source; }

  ObjectKind kind = ObjectKind::kPlain;
  int64_t length = 0;    // Of a list, or the number of a model's layers.
  std::string own_name;  // Of a layer or a function, or the scope of a template.

  // A layer or an optimizer. A layer with no definition is a part of another, and only groups weights.
  std::shared_ptr<const Definition> definition;
  bool frozen = false;  // Also of a dict, whose edges then cannot be changed.

  std::shared_ptr<const Function> function;

  // A variable. It has at most one of an initializer and an initial value, which is a constant.
  Symbol variable;
  std::optional<Initializer> initializer;
  Symbol initial_value;
  ObjectId restored_by = kNoObject;  // The newest load that filled it. Older ones leave it alone.

  // If it was built from a checkpoint without all that it had there, such as a string or a table: one key of those.
  std::string lost_key;

  std::shared_ptr<const Charge> charge;
};

// The position that an edge's name spells, if it is a number in plain decimal.
std::optional<int64_t> ListPosition(std::string_view name);

}  // namespace tensord::core
