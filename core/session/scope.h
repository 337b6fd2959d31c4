#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/pacer.h"
#include "core/base/resources.h"
#include "core/language/interpreter.h"
#include "core/runtime/engine.h"
#include "core/runtime/trace.h"
#include "core/session/handles.h"
#include "core/session/state.h"

namespace tensord::core {

// One call's view of a session: a version of its state, under the call's own feeds and names. It builds and evaluates
// graphs, and changes nothing. Only a ModelScope can call layers. Borrows its arguments; one thread uses it.
class Scope : private Names {
 public:
  Scope(const State& state, Engine& engine, const Resources& resources);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  const State& state() const { return state_; }
  Engine& engine() const { return engine_; }
  const Resources& resources() const { return resources_; }

  // The session's or the call's tensor of that name, or null.
  const Symbol* FindTensor(std::string_view name) const;

  // The variable that a name, or an expression such as `m["kernel"]`, means. Throws Error(kNotFound), or
  // Error(kInvalidArgument) if it means something else.
  Symbol FindVariable(std::string_view expression) const;

  // Without this call, it has none. Borrows them.
  void UseHandles(const Handles& handles) { handles_ = &handles; }
  // Throws Error(kNotFound).
  const AnyTensor& ValueOfHandle(std::string_view handle) const;
  // Of the values that it has given. Whoever keeps a copy keeps their handles good.
  const std::vector<Handles::Owner>& used_handles() const { return used_handles_; }

  // Gives `value` to the tensor of that name, which it must fit. If there is none, the name means `value` for this
  // call.
  void Feed(std::string_view name, AnyTensor value);
  void Feed(const Symbol& tensor, std::string_view name, AnyTensor value);
  // For a placeholder of the caller's own, which `value` must fit.
  void Refeed(const Symbol& placeholder, AnyTensor value) {
    bindings_.feeds.insert_or_assign(placeholder, std::move(value));
  }
  bool IsFed(const Symbol& tensor) const { return bindings_.feeds.contains(tensor); }
  // Throws Error(kInvalidArgument) if a feed brought a name that nothing has used, which is most likely a typo.
  void CheckFeedsUsed() const;

  // For a graph that an earlier call made, in which that feed's name meant `placeholder`: gives it the value.
  void MoveFeed(std::string_view name, const Symbol& placeholder);

  // Lets `name` mean `value` for this call, hiding a session name.
  void Let(std::string_view name, Argument value);

  Argument Parse(std::string_view text) { return interpreter_.Evaluate(text); }
  Argument Call(std::string_view name, CallArguments arguments) {
    return interpreter_.Call(name, std::move(arguments));
  }
  Symbol Constant(AnyTensor value) const { return MakeConstant(resources_.memory, std::move(value)); }

  // Those of a list with tensors in it, in order. Anything else is one tensor, made from its numbers if need be.
  std::vector<Symbol> Tensors(const Argument& value);
  // Throws Error(kInvalidArgument) unless that is just one.
  Symbol OneTensor(const Argument& value);
  // A tensor that no name of the session means yet, with the value of `tensor`.
  Symbol Unnamed(const Symbol& tensor);
  Symbol Cast(const Argument& value, DType dtype);
  // `value` as the new value of a variable, converted to its dtype where that cannot wrap or truncate.
  Symbol ForVariable(const Argument& value, const Source& variable);

  // These two work in batches, as EvaluateInBatches does.
  std::vector<AnyTensor> Evaluate(std::span<const Symbol> outputs, OutlineCache* outlines = nullptr) const;
  AnyTensor Evaluate(const Symbol& output) const;

  Explanation Explain(std::span<const Symbol> outputs) const;

  // Throws Error(kFailedPrecondition), and notes that a scope with an editor would have got further.
  [[noreturn]] void RefuseToBuild() const;
  bool refused_to_build() const { return refused_to_build_; }

 private:
  struct Local {
    Argument value;
    bool must_be_used = false;
  };

  Argument ValueOf(std::string_view name) override;
  const Callable* FindCallable(std::string_view name) override;
  Argument ChildOf(ObjectRef object, const Argument& key) override;
  std::optional<ObjectRef> FindCallableObject(std::string_view name) override;

  const State& state_;
  const Handles* handles_ = nullptr;
  mutable std::vector<Handles::Owner> used_handles_;
  mutable bool refused_to_build_ = false;
  Engine& engine_;
  Allowance allowance_;
  mutable Pacer pacer_;
  Resources resources_;
  Interpreter interpreter_;
  Bindings bindings_;
  std::map<std::string, Local, std::less<>> locals_;
  Charge copies_;  // Of the lists that names stand for.
};

// Throws Error(kInvalidArgument) unless a value of that type can be assigned to `variable`.
void CheckAssignable(const TensorType& type, const Source& variable);

}  // namespace tensord::core
