#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/resources.h"
#include "core/graph/sparse_value.h"
#include "core/ops/outline.h"
#include "core/ops/source.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Where the values of one evaluation come from.
struct Bindings {
  Feeds feeds;
  std::function<const AnyTensor&(const Source& variable)> variable;
};

// An Outline with the values of one evaluation. Borrows its arguments.
class Trace {
 public:
  // With `outlines` it costs its inputs, and not its calls, from the second time on. Throws as Outline does.
  Trace(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources,
        OutlineCache* outlines = nullptr);

  // Equal for traces that differ only in the elements of their inputs, which one plan can therefore serve.
  const std::string& key() const { return key_; }
  // For the outline's needs, in order. A sparse value takes two places, for its positions and its elements.
  const std::vector<Tensor>& inputs() const { return inputs_; }

  std::span<const Symbol> outputs() const { return outputs_; }
  const std::vector<Outline::Entry>& entries() const { return outline_->entries(); }
  int64_t NumberOf(const Symbol& symbol) const { return outline_->NumberOf(symbol); }

  // Expands the calls to primitives, whose input nodes refer to inputs() by position. Gives every value, by number.
  std::vector<AnyValue> Lower(Graph& graph) const;

 private:
  const AnyTensor& ValueOf(const Outline::Entry& leaf) const;
  void AddInput(const AnyTensor& value);

  std::span<const Symbol> outputs_;
  const Bindings& bindings_;
  std::shared_ptr<const Outline> outline_;
  Charge charge_;
  std::vector<Tensor> inputs_;
  std::string key_;
};

}  // namespace tensord::core
