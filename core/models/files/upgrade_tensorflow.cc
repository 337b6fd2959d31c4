#include "core/models/files/upgrade_tensorflow.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "core/models/network/network.h"
#include "core/models/network/op_nodes.h"
#include "core/models/network/tensorflow_ops.h"

namespace tensord::core {
namespace {

void TagSlices(Json& key) {
  if (key.is_array()) std::ranges::for_each(key, TagSlices);
  if (TextOf(key, "class_name") == "__ellipsis__") key["config"] = Json::object();
  if (key.contains("start")) key = Json{{"class_name", "__slice__"}, {"config", Json(key)}};
}

std::string FromBase64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  size_t bits = 0;
  unsigned pending = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    bits = (bits << 6U) | (kDigits.find(digit) & 63U);
    pending += 6;
    if (pending >= 8) bytes += static_cast<char>(bits >> (pending -= 8));
  }
  return bytes;
}

// Protobuf's JSON has integers of 64 bits as text.
Json IntegerIn(const Json& text) {
  if (!text.is_string()) return text;
  const auto& digits = text.get_ref<const std::string&>();
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() ? Json(number) : text;
}

// An AttrValue. An empty list is null.
Json ValueOfAttribute(const Json& attribute) {
  static const std::map<std::string_view, std::string_view> dtypes{
      {"DT_FLOAT", "float32"}, {"DT_DOUBLE", "float64"}, {"DT_HALF", "float16"}, {"DT_BFLOAT16", "bfloat16"},
      {"DT_BOOL", "bool"},     {"DT_INT8", "int8"},      {"DT_INT16", "int16"},  {"DT_INT32", "int32"},
      {"DT_INT64", "int64"},   {"DT_UINT8", "uint8"},    {"DT_UINT16", "uint16"}};
  if (const auto dtype = dtypes.find(TextOf(attribute, "type")); dtype != dtypes.end()) return dtype->second;
  if (attribute.contains("i")) return IntegerIn(attribute["i"]);
  if (attribute.contains("s")) return FromBase64(TextOf(attribute, "s"));
  if (!attribute.contains("list")) return attribute.empty() ? Json() : attribute.front();
  Json integers;
  for (const Json& item : MemberOf(attribute["list"], "i")) integers.push_back(IntegerIn(item));
  return integers;
}

// As the op's function calls it, or empty for one that only repeats what the inputs say.
std::string ParameterFor(const std::string& attribute) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"DstT", "dtype"},      {"keep_dims", "keepdims"},           {"squeeze_dims", "axis"},
      {"adj_x", "adjoint_a"}, {"num_split", "num_or_size_splits"}, {"adj_y", "adjoint_b"},
      {"index_type", ""},     {"incompatible_shape_error", ""}};
  if (const auto found = renamed.find(attribute); found != renamed.end()) return std::string(found->second);
  return !attribute.empty() && attribute.front() >= 'a' ? attribute : "";
}

// The layer keeps the constant inputs by their places, and is called on the others.
Json CallOfRawOp(const Json& config, const Json& call) {
  const Json& given = MemberOf(call, "args").front();
  const Json tensors = given.is_array() ? given : Json::array({given});
  const Json& constants = MemberOf(config, "constants");
  Json inputs = Json::array();
  for (auto next = tensors.begin(); inputs.size() < tensors.size() + constants.size();) {
    const std::string place = std::to_string(inputs.size());
    inputs.push_back(constants.contains(place) || next == tensors.end() ? MemberOf(constants, place) : *next++);
  }

  const Json& attributes = MemberOf(MemberOf(config, "node_def"), "attr");
  Json keywords = Json::object();
  for (const auto& [attribute, value] : attributes.items()) {
    if (const std::string name = ParameterFor(attribute); !name.empty()) keywords[name] = ValueOfAttribute(value);
  }
  if (TextOf(MemberOf(config, "node_def"), "op") == "IdentityN") inputs = Json::array({inputs});
  // N says how many of the first inputs are one list.
  if (const Json count = ValueOfAttribute(MemberOf(attributes, "N")); count.is_number_integer()) {
    const auto end = inputs.begin() + std::clamp<int64_t>(count.get<int64_t>(), 0, std::ssize(inputs));
    Json grouped = Json::array({Json(inputs.begin(), end)});
    grouped.insert(grouped.end(), end, inputs.end());
    inputs = std::move(grouped);
  }
  return {{"args", std::move(inputs)}, {"kwargs", std::move(keywords)}};
}

}  // namespace

bool IsTensorFlowFunction(const Json& entry) { return TextOf(entry, "class_name").ends_with("OpLambda"); }

void UpgradeTensorFlowOp(Json& entry) {
  const bool is_raw = TextOf(entry, "class_name") == "TensorFlowOpLayer";
  if (!is_raw && !IsTensorFlowFunction(entry)) return;
  const Json& config = MemberOf(entry, "config");
  for (Json& call : entry["inbound_nodes"]) {
    if (is_raw) call = CallOfRawOp(config, call);
    if (call["kwargs"].contains("slice_spec")) TagSlices(call["kwargs"]["slice_spec"]);
  }
  const std::string_view op = is_raw ? TextOf(MemberOf(config, "node_def"), "op") : TextOf(config, "function");
  entry["class_name"] = std::string(kTensorFlowPrefix).append(op);
  entry["module"] = kOwnOpsModule;
  entry["config"] = Json{{"name", NameOfEntry(entry)}};
}

}  // namespace tensord::core
