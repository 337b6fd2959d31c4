#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tensord/argument.h"
#include "tensord/object.h"
#include "tensord/precision.h"
#include "tensord/tensor.h"

namespace tensord {

struct LayerInfo {
  std::string name;  // Its own, which tells it from the other layers of a model.
  std::string class_name;
  bool trainable;
  std::int64_t param_count;  // An optimizer's variables do not count.
  std::int64_t trainable_param_count;
  std::vector<TensorInfo> inputs;  // Of a model that is built.
  std::vector<TensorInfo> outputs;
  bool compiled;                       // Of a model: it has a loss.
  std::vector<std::string> functions;  // Of a traced model, and of nothing else: the subscripts that give them.
  std::optional<Precision> precision;  // If it was loaded with one.

  bool operator==(const LayerInfo&) const = default;
};

// A Keras layer in a session. As any Object, it is a path that each call follows anew, and it can be a child or be
// checkpointed. Any thread may call any method; each makes one call.
class Layer : public Object {
 public:
  // Makes no call: `Layer(model["dense"])`. If the object is no layer, the first use says so.
  explicit Layer(const Object& object) : Object(object) {}

  // Calls the layer on symbolic tensors. As in Keras, that checks them and builds the layer at once. If there are
  // several outputs, wrap the result in TensorList.
  Tensor Apply(const std::vector<Argument>& args, const std::vector<Keyword>& kwargs = {}) const;
  // `dense(x)`, `attention(query, value)`.
  Tensor operator()(const std::convertible_to<Argument> auto&... args) const {
    return Apply(std::vector<Argument>{Argument(args)...});
  }
  // `add({a, b})`, `dropout(x, {{"training", true}})`.
  Tensor operator()(const Argument& inputs, const std::vector<Keyword>& kwargs = {}) const {
    return Apply(std::vector<Argument>{inputs}, kwargs);
  }

  LayerInfo Describe() const;
  // Keras's `get_config`, as JSON.
  std::string GetConfig() const;
  // Its variables, and those of all that is in it. There are none until it is built.
  std::vector<Object> Weights() const;

  // Freezes or thaws it and all that is in it, from the next training step on.
  void SetTrainable(bool trainable) const;
  // Makes zero the states of a stateful layer, or of all those in a model.
  void ResetStates() const;
};

}  // namespace tensord
