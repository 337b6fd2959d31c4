#pragma once

#include <string>
#include <string_view>

#include "core/models/json.h"
#include "core/models/problems.h"

// How a compilation names a loss or a metric: by a string, or as an object of a class with a config.
namespace tensord::core {

// These leave the value in that form, with a wrapper turned into the class that computes its function. It will compute
// as that version of Keras, which may be empty. They throw Error(kInvalidArgument) for an unknown class or function.
void CheckLoss(Json& loss, std::string_view keras_version, Problems& problems);
void CheckMetric(Json& metric, std::string_view keras_version, Problems& problems);

// Makes a checked metric report under that name.
void RenameMetric(Json& metric, std::string_view name);
std::string NameOfMetric(const Json& metric);

// Checked ones, as Keras 3 reads them. Throws Error(kFailedPrecondition) for a metric that it lacks.
Json SerializeLoss(Json loss);
Json SerializeMetric(Json metric);

}  // namespace tensord::core
