#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/models/keras_version.h"

namespace tensord::core {

// Until 2.3 Keras was a library of its own, beside a tf.keras that had the same numbers with "-tf" after them.
inline bool IsStandaloneKeras2(std::string_view version) {
  const KerasVersion numbers = KerasVersion::Parse(version);
  return numbers.is_keras_2() && numbers < KerasVersion(2, 4) && !version.ends_with("-tf");
}

// What the meaning of a model's training settings depends on.
struct CompiledModel {
  KerasVersion version() const { return KerasVersion::Parse(keras_version); }

  std::vector<std::string> outputs;
  std::string keras_version;      // Empty for a model that was made here.
  bool wants_loss_scale = false;  // Keras would put its optimizer in a LossScaleOptimizer.
  bool trains_embedding = false;
};

}  // namespace tensord::core
