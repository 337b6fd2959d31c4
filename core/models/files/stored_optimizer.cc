#include "core/models/files/stored_optimizer.h"

#include "core/models/files/stored_values.h"

namespace tensord::core {
namespace {

constexpr std::string_view kOptimizerGroup = "optimizer/";
constexpr std::string_view kInnerOptimizerGroup = "optimizer/inner_optimizer/";

void StoreNumbered(const std::vector<Tensor>& values, std::string_view group, Archive& archive) {
  for (size_t i = 0; i < values.size(); ++i) archive.datasets.emplace(VariablePath(group, i), values[i]);
}

}  // namespace

std::vector<Tensor> StoredOptimizerState(const Archive& archive) {
  if (archive.format == Archive::Format::kH5) return ListedValues(archive, "optimizer_weights");
  return NumberedValues(archive, kOptimizerGroup);
}

bool HasInnerOptimizer(const Archive& archive) {
  return archive.datasets.contains(VariablePath(kInnerOptimizerGroup, 0)) ||
         archive.datasets.contains(VariablePath("optimizer/_optimizer/", 0));  // Its other name in Keras 2.
}

void StoreOptimizerState(std::vector<Tensor> outer, const std::vector<Tensor>& inner, Archive& archive) {
  if (!outer.empty()) StoreNumbered(inner, kInnerOptimizerGroup, archive);  // Keras keeps it twice.
  outer.insert(outer.end(), inner.begin(), inner.end());
  StoreNumbered(outer, kOptimizerGroup, archive);
}

}  // namespace tensord::core
