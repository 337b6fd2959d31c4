#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensord/dtype.h"
#include "tensord/expression.h"
#include "tensord/initializer.h"
#include "tensord/shape.h"
#include "tensord/tensor.h"

namespace tensord {

enum class ObjectKind : std::uint8_t {
  kPlain = 1,   // As tf.Module. Its edges are in order of attachment.
  kList,        // Its edges are positions, and may have gaps.
  kDict,        // Its edges are in order of insertion.
  kCheckpoint,  // A plain object whose first children are sorted by name, as tf.train.Checkpoint's are.
  kTemplate,    // A plain object that captures variables; see CaptureDependencies.
  kVariable,
  kFrozenSaver,
  kLoadStatus,
  kLayer,  // The edges of these three cannot be changed.
  kModel,
  kOptimizer,
  kFunction,  // Of a traced model; Function's constructor takes it.
};

// Such as "list" or "frozen_saver".
std::string_view ToString(ObjectKind kind);

struct ObjectInfo {
  ObjectKind kind;
  std::vector<std::string> children;   // The names of its edges, in order.
  std::string scope_name;              // Of a template.
  std::int64_t length;                 // Of a list: one more than its last position. Of a model: its layers.
  std::optional<TensorInfo> variable;  // Its `name` is the variable's own, which need not be unique.
  std::string initializer;             // Of a variable that has one: its text, or "value".
};

// An edge to an object or a variable.
struct Child {
  std::string name;
  Expression object;
};

struct AddVariableOptions {
  Shape shape;                 // Leave it out if `initializer` is a value.
  std::optional<DType> dtype;  // float32, unless `initializer` is an Array.
  Initializer initializer;
  bool trainable = true;
  // The variable's own name, by which templates capture it and name-based checkpoints know it. The edge's if empty.
  std::string variable_name;
};

enum class IfTaken : std::uint8_t { kFail, kReplace };

// A trackable object of a session: a node with named edges, or a variable. Since it may be a variable, it goes wherever
// a Tensor does, and can be assigned, updated and fed; the server refuses that of any other object.
//
// The handle is a path, as `m["dense"]["kernel"]`, which each call follows anew. An object lives for as long as a name
// of the session leads to it. Any thread may call any method; each makes one call, unless it says otherwise.
class Object : public Tensor {
 public:
  explicit Object(internal::TermPtr term) : Tensor(std::move(term)) {}

  // These make no call. For NumPy's subscripts on a variable, use `Tensor(variable)[...]`.
  Object operator[](std::string_view edge) const;
  Object operator[](std::int64_t position) const;
  // The slot that this optimizer has for `variable`.
  Object Slot(const Expression& variable, std::string_view name) const;

  ObjectInfo Inspect() const;
  // The elements of all variables and slots that it leads to, each once.
  std::int64_t CountParams() const;

  // These take what they add from a restore that waits for it, and return it. In a list, an empty `edge` appends.
  Object Attach(std::string_view edge, const Expression& child, IfTaken if_taken = IfTaken::kFail) const;
  Object Append(const Expression& child) const { return Attach("", child); }
  Object AddObject(std::string_view edge, ObjectKind kind = ObjectKind::kPlain) const;
  Object AddVariable(std::string_view edge, const AddVariableOptions& options = {}) const;
  // The slot has the dtype of `variable`, and goes when that or this optimizer does.
  Object AddSlot(const Expression& variable, std::string_view name, const Initializer& initializer = {}) const;

  // In a list it leaves a gap.
  void Detach(std::string_view edge) const;
};

// All that `root` leads to, once each and as a checkpoint numbers them: the root first, slots last.
std::vector<Object> ListObjects(const Object& root);
// Those of them that have an initializer. It runs none.
std::vector<Object> GatherInitializers(const Object& root);
// Gives variables their initial values again, all in one call. Any other object stands for what GatherInitializers
// lists. Returns how many variables that was.
std::int64_t RunInitializers(const std::vector<Object>& objects);

// While it lives, a variable that this thread adds to the template's session becomes the template's child, if its own
// name starts with the template's scope name and a slash. The rest of that name is the edge. Where scopes nest, the
// innermost template takes the variable, and each outer one the next template in.
class CaptureDependencies {
 public:
  [[nodiscard]] explicit CaptureDependencies(Object a_template);
  CaptureDependencies(const CaptureDependencies&) = delete;
  CaptureDependencies& operator=(const CaptureDependencies&) = delete;
  ~CaptureDependencies();

 private:
  Object template_;
};

}  // namespace tensord
