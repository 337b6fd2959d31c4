#include "core/models/training/keras_class.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace tensord::core {

Json KerasObject(std::string_view module, std::string_view class_name, Json config) {
  return {{"module", module}, {"class_name", class_name}, {"config", std::move(config)}, {"registered_name", nullptr}};
}

void CheckKerasObject(Json& value, std::string_view module, std::string_view class_name, const Options& options,
                      Problems& problems) {
  Json config = Identifier(value).config;
  options.Check(class_name, config, problems);
  value = KerasObject(module, class_name, std::move(config));
}

}  // namespace tensord::core
