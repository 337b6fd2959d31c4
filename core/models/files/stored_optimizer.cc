#include "core/models/files/stored_optimizer.h"

#include "core/models/files/stored_values.h"

namespace tensord::core {

std::vector<Tensor> StoredOptimizerState(const Archive& archive) {
  if (archive.format == Archive::Format::kH5) return ListedValues(archive, "optimizer_weights");
  std::vector<Tensor> wrapped = NumberedValues(archive, "optimizer/inner_optimizer/");  // In a LossScaleOptimizer.
  return wrapped.empty() ? NumberedValues(archive, "optimizer/") : wrapped;
}

std::string OptimizerVariablePath(size_t place) { return VariablePath("optimizer/", place); }

}  // namespace tensord::core
