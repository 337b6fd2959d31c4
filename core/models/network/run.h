#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/models/network/network.h"
#include "core/models/tracing.h"
#include "core/ops/call.h"
#include "core/ops/expr.h"

namespace tensord::core {

using NodeResults = std::vector<std::vector<Expr>>;

// Runs a model's network on one tensor for each input, and gives the results of every node.
NodeResults RunNetwork(Tracing& tracing, ObjectId model, const Network& network, const std::vector<Expr>& inputs);
// The same, but leaves the calls of layers to `call`.
NodeResults RunNetwork(Tracing& tracing, ObjectId model, const Network& network, const std::vector<Expr>& inputs,
                       FunctionRef<Expr(ObjectId layer, CallArguments arguments)> call);
std::vector<Expr> OutputsAmong(const NodeResults& results, const Network& network);

// Throws Error(kInvalidArgument) unless a model is given as many inputs as it has.
void CheckInputCount(size_t wanted, size_t given);
// As Keras does, it converts the dtype, and adds or drops a last axis of size 1. The size of the batch may be any.
Expr FitInput(std::string_view name, const TensorType& wanted, const Expr& given, bool checks_sizes = true);

// A placeholder for each input, under its name. Throws Error(kFailedPrecondition) if the model is not built.
std::vector<Expr> InputPlaceholders(const Tracing& tracing, const Network& network);

// For `count` outputs, since the last layer of a Sequential model may give several. No two are the same.
std::vector<std::string> OutputNames(const Network& network, size_t count);

}  // namespace tensord::core
