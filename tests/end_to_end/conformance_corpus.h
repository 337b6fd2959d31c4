#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tensord/v1/session_service.pb.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::testing {

// From the form that all recorded results have.
v1::Tensor ToTensor(const nlohmann::json& json);

// One line of a file in tests/data/conformance, whose README gives the format.
struct ConformanceCase {
  std::string id;
  std::string expression;
  v1::UpdateConfigRequest config;  // With every setting given.
  std::map<std::string, v1::Tensor> inputs;
  std::vector<v1::CreatePlaceholderRequest> placeholders;
  // Absent if the case must fail. The elements are dense even where `sparse` is set, and absent for placeholders.
  std::optional<std::vector<v1::Tensor>> expected;
  double rtol = 0;
  double atol = 0;
};

// `name` is a file's name without its `.jsonl`. Both functions throw if they cannot read their file.
std::vector<ConformanceCase> ReadConformanceCases(const std::string& name);

// The signatures of the functions that the cases call.
std::vector<std::string> ReadConformanceVocabulary();

}  // namespace tensord::testing
