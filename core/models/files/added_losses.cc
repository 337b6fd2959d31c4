#include "core/models/files/added_losses.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/models/network/network.h"
#include "core/models/network/op_nodes.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

using CallOfEntry = std::pair<std::string, size_t>;  // Its name, and which of its calls.

// Finds both a tensor among arguments and the bare [name, call, output] of a model's output.
void CollectCalls(const Json& value, std::vector<CallOfEntry>& calls) {
  if (IsKerasTensor(value)) return CollectCalls(MemberOf(MemberOf(value, "config"), "keras_history"), calls);
  if (value.is_array() && value.size() == 3 && value[0].is_string() && value[1].is_number_integer()) {
    calls.emplace_back(value[0].get<std::string>(), value[1].get<size_t>());
  } else if (value.is_structured()) {
    for (const Json& item : value) CollectCalls(item, calls);
  }
}

std::set<CallOfEntry> CallsForOutputs(const Json& config) {
  std::map<std::string, const Json*> entries;
  for (const Json& entry : MemberOf(config, "layers")) entries.emplace(NameOfEntry(entry), &entry);
  std::vector<CallOfEntry> pending;
  CollectCalls(MemberOf(config, "output_layers"), pending);
  for (auto& [name, call] : pending) {  // There, the calls of a nested Functional count from 1.
    const std::string_view class_name = entries.contains(name) ? TextOf(*entries[name], "class_name") : "";
    if (class_name == "Functional" || class_name == "Model") --call;
  }

  std::set<CallOfEntry> needed;
  while (!pending.empty()) {
    const CallOfEntry next = std::move(pending.back());
    pending.pop_back();
    if (!entries.contains(next.first) || !needed.insert(next).second) continue;
    const Json& calls = MemberOf(*entries[next.first], "inbound_nodes");
    if (calls.is_array() && next.second < calls.size()) CollectCalls(calls[next.second], pending);
  }
  return needed;
}

}  // namespace

void DropAddedLosses(Json& config) {
  const auto is_addition = [](const Json& entry) { return IsAddedLossOrMetric(TextOf(entry, "class_name")); };
  if (std::ranges::none_of(config["layers"], is_addition)) return;
  const std::set<CallOfEntry> needed = CallsForOutputs(config);

  Json kept = Json::array();
  for (Json& entry : config["layers"]) {
    const std::string name(NameOfEntry(entry));
    if (is_addition(entry)) {
      if (entry["class_name"] == "AddLoss") {
        config["untrainable"] = fmt::format(
            "the loss {} that add_loss added is not supported; train or evaluate a model that is made of its layers",
            Quoted(name));
      }
      // It stays as a node that is never called, so that the model is not saved as though it were whole.
      kept.push_back({{"module", kOwnOpsModule}, {"class_name", entry["class_name"]}, {"name", name}});
      continue;
    }
    bool is_needed = KindOfEntry(entry) == EntryKind::kInput;
    Json& calls = entry["inbound_nodes"];
    for (size_t place = 0; calls.is_array() && place < calls.size(); ++place) {
      const bool is_read = needed.contains({name, place});
      if (!is_read) calls[place] = {{"args", Json::array()}};  // The later calls keep their numbers.
      is_needed |= is_read;
    }
    if (is_needed) kept.push_back(std::move(entry));
  }
  config["layers"] = std::move(kept);
}

}  // namespace tensord::core
