#include "core/models/files/upgrade_nodes.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>

#include "core/base/function_ref.h"
#include "core/models/files/added_losses.h"
#include "core/models/files/upgrade_tensorflow.h"
#include "core/models/network/network.h"

namespace tensord::core {
namespace {

// [layer, call, output], and among the first arguments also the call's keyword arguments.
bool IsReference(const Json& value) {
  return value.is_array() && value.size() >= 3 && value.size() <= 4 && value[0].is_string() &&
         value[1].is_number_integer();
}

void VisitReferences(Json& value, FunctionRef<void(Json&)> visit) {
  if (IsReference(value)) {
    if (value.size() == 4) VisitReferences(value[3], visit);
    visit(value);
  } else if (value.is_structured()) {
    for (Json& item : value) VisitReferences(item, visit);
  }
}

// Keras 3 refuses a name with a slash.
void ReplaceSlashes(Json& name) {
  if (name.is_string()) std::ranges::replace(name.get_ref<std::string&>(), '/', '_');
}

// Whether the calls of a nested model count from 1 depends on the version and on how the model was built. But every
// call is used by something, so the lowest number tells.
void Renumber(Json& config) {
  std::set<Json> nested_functionals;
  std::map<Json, int64_t> lowest;
  const auto visit_all = [&](FunctionRef<void(Json&)> visit) {
    for (Json& entry : config["layers"]) {
      if (entry.contains("inbound_nodes")) VisitReferences(entry["inbound_nodes"], visit);
    }
    VisitReferences(config["input_layers"], visit);
    VisitReferences(config["output_layers"], visit);
  };
  for (const Json& entry : config["layers"]) {
    const std::string_view class_name = TextOf(entry, "class_name");
    if (class_name == "Model" || class_name == "Functional") nested_functionals.insert(NameOfEntry(entry));
  }
  visit_all([&](Json& reference) {
    ReplaceSlashes(reference[0]);
    if (reference[1] != 0 && reference[1] != 1) return;
    int64_t& number = lowest.try_emplace(reference[0], 1).first->second;
    number = std::min(number, reference[1].get<int64_t>());
  });
  visit_all([&](Json& reference) { reference[1] = reference[1].get<uint64_t>() - lowest[reference[0]]; });
  VisitReferences(config["output_layers"], [&](Json& reference) {
    if (nested_functionals.contains(reference[0])) reference[1] = reference[1].get<uint64_t>() + 1;
  });
}

// A single input comes in a list, except to a function.
Json UpgradeCall(Json arguments, bool is_function) {
  Json keywords = Json::object();
  const bool is_wrapped = !is_function && arguments.is_array() && arguments.size() == 1;
  VisitReferences(arguments, [&](Json& reference) {
    if (reference.size() == 4 && reference[3].is_object()) keywords = reference[3];
    if (reference[0] == "_CONSTANT_VALUE") {
      reference = Json(reference[2]);
    } else if (reference[2].is_number_integer()) {
      reference = DescribeTensor(reference[0].get<std::string>(), reference[1].get<int64_t>(),
                                 reference[2].get<int64_t>(), {DType::kFloat32, {}});
    }
  });
  return {{"args", Json::array({is_wrapped ? arguments.front() : arguments})}, {"kwargs", std::move(keywords)}};
}

// Keras 2 lists a recurrent layer's initial states among its inputs.
void SplitStates(const Json& entry, Json& call) {
  const bool is_recurrent =
      MemberOf(entry, "config").contains("return_sequences") || TextOf(entry, "class_name") == "Bidirectional";
  Json& keywords = call["kwargs"];
  // Keras 3 has no such argument.
  if (keywords.contains("constants") && keywords["constants"].is_null()) keywords.erase("constants");
  Json& inputs = call["args"].front();
  if (!is_recurrent || !inputs.is_array() || inputs.empty()) return;
  keywords["initial_state"] = Json(inputs.begin() + 1, inputs.end());
  inputs = Json(inputs.front());
}

}  // namespace

void UpgradeNodes(Json& config) {
  for (Json& entry : config["layers"]) {
    if (entry.contains("name")) ReplaceSlashes(entry["name"]);
    if (MemberOf(entry, "config").contains("name")) ReplaceSlashes(entry["config"]["name"]);
  }
  if (!config.contains("input_layers")) return;
  Renumber(config);
  for (Json& entry : config["layers"]) {
    if (!MemberOf(entry, "inbound_nodes").is_array()) continue;
    for (Json& call : entry["inbound_nodes"]) {
      call = UpgradeCall(std::move(call), IsTensorFlowFunction(entry));
      SplitStates(entry, call);
    }
    UpgradeTensorFlowOp(entry);
  }
  DropAddedLosses(config);
  // Keras 3 would take and give a list of one tensor.
  for (const char* side : {"input_layers", "output_layers"}) {
    Json& tensors = config[side];
    if (tensors.is_array() && tensors.size() == 1 && IsReference(tensors.front())) tensors = Json(tensors.front());
  }
}

}  // namespace tensord::core
