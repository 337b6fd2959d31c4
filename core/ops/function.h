#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/resources.h"
#include "core/ops/call.h"
#include "core/ops/computation.h"
#include "core/ops/named_tensor.h"
#include "core/ops/registry.h"

namespace tensord::core {

// Keras's Function: a computation with some of its tensors marked as inputs. A call on values feeds those; a call in
// an expression repeats the ops between inputs and outputs on other tensors. It is immutable.
class Function final : public Callable {
 public:
  // Throws Error(kInvalidArgument) if an input is repeated or updated, or if a placeholder is needed but is no input.
  Function(std::string name, std::vector<NamedTensor> inputs, Computation computation, const Resources& resources,
           std::vector<std::string> output_names = {});
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;

  const std::string& name() const { return name_; }
  const std::vector<NamedTensor>& inputs() const { return inputs_; }
  const Computation& computation() const { return computation_; }
  // `output_0` and so on, unless they were given.
  const std::vector<std::string>& output_names() const { return output_names_; }
  // "f(x, y)".
  const std::string& signature() const { return signature_; }

  // A list of every tensor that it refers to, which a session has to keep for it.
  Argument Tensors() const;
  // Visits the variables and constants that it uses, some of them often, and each call after those that it reads.
  void Walk(FunctionRef<void(const Symbol&)> visit_leaf, FunctionRef<void(const Source&)> visit_call,
            const Cancellation& cancellation) const;

  // Gives one tensor, or a list if there are several outputs. A function with updates refuses.
  Argument Call(CallArguments arguments, const Resources& resources) const override;
  // The outputs and the updates on other tensors, which are one for each input.
  Computation Apply(std::span<const Argument> given, const Resources& resources) const;
  // One for each input.
  std::vector<Argument> Bind(CallArguments arguments) const;

 private:
  void FindBody(const Cancellation& cancellation);
  void Isolate(std::unordered_map<SymbolKey, Symbol>& replacements, const Resources& resources) const;

  std::string name_;
  std::vector<NamedTensor> inputs_;
  Computation computation_;
  std::vector<std::string> output_names_;
  std::string signature_;
  std::vector<Parameter> parameters_;
  std::unordered_map<SymbolKey, Symbol> differentiated_;  // What the gradients in it are taken for.
  // In order, the calls that one of those or an input reaches, or that draw random numbers.
  std::vector<const Source*> body_;
  Charge charge_;
};

}  // namespace tensord::core
