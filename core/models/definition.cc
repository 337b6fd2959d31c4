#include "core/models/definition.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace tensord::core {

Definition::Definition(Json json, MemoryBudget& memory)
    : charge_(memory, Footprint(json)), json_(std::make_shared<const Json>(std::move(json))) {}

std::shared_ptr<const Definition> Definition::FromText(std::string_view text, MemoryBudget& memory) {
  Charge parsing(memory);
  return std::make_shared<const Definition>(ParseJson(text, parsing), memory);
}

std::optional<Precision> Definition::precision() const {
  const std::string_view name = TextOf(*json_, "precision");
  return name.empty() ? std::nullopt : std::optional(ParsePrecision(name));
}

Json Definition::WithPrecision(Precision precision) const {
  Json json = *json_;
  json["precision"] = Name(precision);
  return json;
}

const Function& Definition::Inference(FunctionRef<std::shared_ptr<const Function>()> trace) const {
  std::unique_lock lock(mutex_);
  if (inference_) return *inference_;
  lock.unlock();  // Tracing takes turns at the cores, and can be cancelled.
  std::shared_ptr<const Function> traced = trace();
  lock.lock();
  if (!inference_) inference_ = std::move(traced);
  return *inference_;
}

const std::vector<Symbol>& Definition::Constants(FunctionRef<std::vector<Symbol>()> make) const {
  std::unique_lock lock(mutex_);
  if (!constants_.empty()) return constants_;
  lock.unlock();
  std::vector<Symbol> made = make();
  lock.lock();
  if (constants_.empty()) constants_ = std::move(made);
  return constants_;
}

}  // namespace tensord::core
