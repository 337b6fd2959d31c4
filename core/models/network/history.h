#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/models/tracing.h"
#include "core/ops/call.h"

// Keras's `_keras_history`. A layer leaves ordinary op calls in a session's graph, and after them one call that changes
// nothing but says which layer that was, what it was given, and which masks its outputs have.
namespace tensord::core {

// It is in no registry, so no request can call it. Stores know it by name.
const OpDef& LayerCallOp();

// Such a call. Borrows it.
class LayerCall {
 public:
  static std::optional<LayerCall> Of(const Source& source);

  ObjectId layer() const;
  std::string_view layer_name() const;
  CallArguments arguments() const;
  // The tensors among them, in order.
  std::vector<Symbol> inputs() const;
  int64_t output_count() const;

 private:
  explicit LayerCall(const Source& source) : source_(&source) {}

  const Source* source_;
};

// Makes such a call, and gives its results for `outputs`, each of which has one of `masks` or None.
std::vector<Expr> RecordCall(const Tracing& tracing, ObjectId layer, const CallArguments& arguments,
                             const std::vector<Expr>& outputs, const std::vector<Expr>& masks);

// Calls a layer as an expression does: its `training` sets the mode, masks come from and go to the history, and the
// result is a tensor or a list. `layer` may also be a function that updates nothing but seeds.
Argument CallWithHistory(Tracing& tracing, ObjectId layer, CallArguments arguments);

}  // namespace tensord::core
