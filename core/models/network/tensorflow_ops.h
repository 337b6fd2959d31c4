#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/models/json.h"
#include "core/models/options.h"
#include "core/ops/expr.h"

// The functions and raw ops of TensorFlow that Keras 2 has as nodes.
namespace tensord::core {

// Starts the class name of such a node.
inline constexpr std::string_view kTensorFlowPrefix = "tf.";

// The arguments of one call, by the names of the parameters. A getter throws Error(kInvalidArgument) for another type.
class TensorFlowCall {
 public:
  // Borrows the first two.
  TensorFlowCall(const OpContext& context, const Options& parameters, std::vector<Expr> arguments)
      : context_(context), parameters_(parameters), arguments_(std::move(arguments)) {}

  const OpContext& context() const { return context_; }
  // None if there is no such parameter.
  Expr operator[](std::string_view parameter) const;
  Expr Array(std::string_view parameter) const;  // A constant becomes a tensor.
  int64_t Int(std::string_view parameter) const;
  bool Flag(std::string_view parameter) const { return (*this)[parameter] && Int(parameter) != 0; }
  std::string Text(std::string_view parameter) const;  // In lower case.

 private:
  const OpContext& context_;
  const Options& parameters_;
  std::vector<Expr> arguments_;
};

struct TensorFlowOp {
  using Formula = Expr (*)(const TensorFlowCall& call);

  std::string name;
  // In the order of a raw op's inputs, and with TensorFlow's defaults. Those of the kind `sizes` hold sizes or indices.
  Options parameters;
  // Our op, if any, that takes the first `shared` of them and does the same while the others have their defaults.
  std::string op;
  size_t shared = 0;
  Formula formula = nullptr;  // For when `op` will not do.
};

// By a node's class name. Throws Error(kInvalidArgument).
const TensorFlowOp& FindTensorFlowOp(std::string_view class_name);

// A list with the value of each parameter that is not fixed, from a node's `args` and `kwargs`. Throws
// Error(kInvalidArgument).
Json BindTensorFlowArguments(const TensorFlowOp& op, const Json& call);
// Whether `op.op` serves for those values.
bool IsPlainCall(const TensorFlowOp& op, const Json& values);

Expr CallTensorFlowOp(const OpContext& context, const TensorFlowOp& op, const std::vector<Argument>& values);

}  // namespace tensord::core
