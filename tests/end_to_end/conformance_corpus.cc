#include "tests/end_to_end/conformance_corpus.h"

#include <cstdint>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace tensord::testing {
namespace {

using Json = nlohmann::json;

std::vector<std::string> ReadLines(const std::string& name) {
  const std::string path = "tests/data/conformance/" + name;
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  if (lines.empty()) throw std::runtime_error("cannot read " + path + "; run the tests in the project's root");
  return lines;
}

v1::CreatePlaceholderRequest ToPlaceholder(const std::string& name, const v1::Tensor& type) {
  v1::CreatePlaceholderRequest request;
  request.set_name(name);
  request.set_dtype(type.dtype());
  *request.mutable_shape() = type.shape();
  request.set_sparse(type.sparse());
  return request;
}

v1::UpdateConfigRequest ToConfig(const Json& json) {
  v1::UpdateConfigRequest config;
  config.set_floatx(json.value("floatx", "float32"));
  config.set_epsilon(json.value("epsilon", 1e-7));
  config.set_image_data_format(json.value("image_data_format", "channels_last"));
  return config;
}

ConformanceCase ToCase(const Json& json) {
  ConformanceCase result{.id = json.at("id"),
                         .expression = json.at("expression"),
                         .config = ToConfig(json.value("config", Json::object())),
                         .rtol = json.value("rtol", 0.0),
                         .atol = json.value("atol", 0.0)};
  for (const auto& [name, input] : json.value("inputs", Json::object_t())) result.inputs[name] = ToTensor(input);
  for (const auto& [name, type] : json.value("placeholders", Json::object_t())) {
    result.placeholders.push_back(ToPlaceholder(name, ToTensor(type)));
  }
  if (!json.contains("error")) {
    result.expected.emplace();
    for (const Json& output : json.at("expect")) result.expected->push_back(ToTensor(output));
  }
  return result;
}

}  // namespace

v1::Tensor ToTensor(const Json& json) {
  v1::Tensor tensor;
  tensor.set_dtype(json.at("dtype").get<std::string>());
  for (const Json& size : json.at("shape")) tensor.add_shape(size.is_null() ? -1 : size.get<std::int64_t>());

  tensor.set_sparse(json.contains("indices") || json.value("sparse", false));
  for (const Json& element : json.value("indices", Json::array())) {
    for (const Json& coordinate : element) tensor.add_indices(coordinate.get<std::int64_t>());
  }

  const bool is_float = tensor.dtype().find("float") != std::string::npos;
  for (const Json& value : json.value("values", Json::array())) {
    if (is_float) {
      tensor.add_values(value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>());
    } else {
      tensor.add_int_values(value.is_boolean() ? static_cast<int>(value.get<bool>()) : value.get<std::int64_t>());
    }
  }
  return tensor;
}

std::vector<ConformanceCase> ReadConformanceCases(const std::string& name) {
  std::vector<ConformanceCase> cases;
  for (const std::string& line : ReadLines(name + ".jsonl")) cases.push_back(ToCase(Json::parse(line)));
  return cases;
}

std::vector<std::string> ReadConformanceVocabulary() { return ReadLines("ops.txt"); }

}  // namespace tensord::testing
