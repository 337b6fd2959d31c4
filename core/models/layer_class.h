#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/models/options.h"
#include "core/ops/registry.h"

namespace tensord::core {

class Expr;
class Layer;

// One of Keras's layer classes.
struct LayerClass {
  // Computes the outputs, and on the way asks for the weights, which the first call thereby makes.
  using Function = Expr (*)(Layer& layer, const Expr& inputs);

  LayerClass& PassesMask() {
    passes_mask = true;
    return *this;
  }
  LayerClass& TakesList() {
    takes_list = true;
    return *this;
  }
  LayerClass& KeepsInputDType() {
    casts_inputs = false;
    return *this;
  }
  // The parameters of its call, which are `inputs` alone unless this says otherwise. All but the first default to None.
  LayerClass& CalledWith(std::initializer_list<std::string_view> names);
  LayerClass& In(std::string_view python_module) {
    module = python_module;
    return *this;
  }

  bool is_model() const { return name == "Functional" || name == "Sequential" || name == "TracedModel"; }
  // Such as "Dense(inputs)".
  std::string Signature() const;

  std::string name;
  std::string alias;
  Options options;
  Function function;
  int64_t spatial_rank = 0;  // The number in a name such as Conv2D.
  std::vector<Parameter> parameters{{.name = "inputs"}};
  std::string_view module = "keras.layers";
  bool passes_mask = false;
  bool takes_list = false;
  bool casts_inputs = true;
};

// The option, with a space on either side. Null stands for the session's setting.
inline constexpr const char* kDataFormatOption = " data_format=null|channels_last|channels_first ";

// Collects the classes at start-up.
class LayerTable {
 public:
  // Each also gets the options that all layers have. The result is valid until the next one is defined.
  LayerClass& Define(std::string name, const std::string& options, LayerClass::Function function);

  std::vector<LayerClass> Finish() && { return std::move(classes_); }

 private:
  std::vector<LayerClass> classes_;
};

const std::vector<LayerClass>& AllLayerClasses();
// Throws Error(kInvalidArgument), suggesting the nearest name.
const LayerClass& FindLayerClass(std::string_view name);

}  // namespace tensord::core
