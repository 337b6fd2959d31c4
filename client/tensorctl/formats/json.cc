#include "client/tensorctl/formats/json.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/values/utf8.h"
#include "client/tensorctl/text/parse.h"
#include "tensord/v1/tensor.pb.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using Json = nlohmann::json;

constexpr std::size_t kDeepest = 64;
constexpr std::size_t kFewestDigitsBeyond64Bits = 19;
constexpr std::array kElementFields{"values",      "intValues",    "int_values",    "uintValues",
                                    "uint_values", "stringValues", "string_values", "data"};
constexpr std::array kOtherFields{"dtype", "shape", "sparse", "indices"};

// Python writes NaN and Infinity bare, which JSON forbids, and the parser would round an integer beyond 64 bits. In
// quotes, both reach NumberSpelled as they were written.
std::string WithOddNumbersQuoted(std::string_view text) {
  const auto in_word = [](char c) { return IsNameCharacter(c) || c == '-' || c == '+' || c == '.'; };
  std::string quoted;
  while (!text.empty()) {
    std::size_t end = std::max<std::size_t>(std::ranges::find_if_not(text, in_word) - text.begin(), 1);
    if (text.front() == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    const std::string_view token = text.substr(0, end);
    const std::string_view magnitude = token.substr(token.starts_with('-') ? 1 : 0);
    const bool odd = magnitude == "NaN" || magnitude == "Infinity" ||
                     (magnitude.size() >= kFewestDigitsBeyond64Bits && std::ranges::all_of(magnitude, IsDigit));
    quoted += odd ? fmt::format("\"{}\"", token) : std::string(token);
    text.remove_prefix(token.size());
  }
  return quoted;
}

Json Parse(std::string_view text) {
  std::vector<std::set<std::string>> keys;  // The parser would keep the last value of a repeated one.
  const auto check = [&](std::size_t depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kDeepest) Refuse("it is nested more than {} deep", kDeepest);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      Refuse("an object has the key {} twice; keep one", Quoted(parsed.get<std::string>()));
    }
    return true;
  };
  try {
    return Json::parse(WithOddNumbersQuoted(text), check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    Refuse("it is not valid JSON: {}", message.substr(message.find(' ') + 1));  // After the parser's own code.
  }
}

Number NumberOf(const Json& value, const FileOptions& options) {
  using enum Number::Kind;
  if (value.is_boolean()) return {kBool, value.get<bool>() ? 1.0L : 0.0L};
  if (value.is_number()) return {value.is_number_float() ? kReal : kWhole, value.get<long double>()};
  if (value.is_null()) return ReadNumber("null", '.', options);
  const auto& text = value.get_ref<const std::string&>();
  if (text.find(',') != std::string::npos) Refuse("{} has a comma; write it as a JSON number", Quoted(text));
  return ReadNumber(text, '.', options);
}

// The leaves of nested arrays, which it borrows.
class Nest {
 public:
  Nest(const Json& root, std::string name) : name_(std::move(name)) {
    for (const Json* first = &root; first->is_array(); first = &first->front()) {
      shape_.push_back(std::ssize(*first));
      if (first->empty()) break;
    }
    Shape path;
    Collect(root, path);
  }

  Array Read(const FileOptions& options, const Destination& destination) const {
    if (destination.dtype ? destination.takes_strings() : HasOnlyText()) return Strings();
    return ToArray({.shape = shape_,
                    .number = [&](std::size_t position) { return NumberOf(*leaves_[position], options); },
                    .place = [&](std::size_t position) { return Place(PathTo(position)); }},
                   destination);
  }

 private:
  // Strings that all spell numbers are numbers, as 64-bit integers and NaN are written.
  bool HasOnlyText() const {
    const auto is_word = [](const Json* leaf) {
      const auto& text = leaf->get_ref<const std::string&>();
      return !IsNumber(text) && !MeansMissing(text);
    };
    return std::ranges::all_of(leaves_, [](const Json* leaf) { return leaf->is_string(); }) &&
           std::ranges::any_of(leaves_, is_word);
  }

  Array Strings() const {
    std::vector<std::string_view> strings;
    for (const Json* leaf : leaves_) {
      if (!leaf->is_string()) {
        Refuse("{}: {} is not a string; put it in quotes", Place(PathTo(strings.size())), leaf->dump());
      }
      strings.emplace_back(leaf->get_ref<const std::string&>());
    }
    return {shape_, strings};
  }

  void Collect(const Json& value, Shape& path) {
    if (value.is_object()) Refuse("{} is an object; save arrays of numbers or strings", Place(path));
    const bool is_leaf = path.size() == shape_.size();
    if (is_leaf ? value.is_array() : !value.is_array() || std::ssize(value) != shape_[path.size()]) {
      const auto size_text = [](std::int64_t size) { return fmt::format("an array of {}", size); };
      Refuse("it is ragged: {} is {}, but {} is {}", Place(path),
             value.is_array() ? size_text(std::ssize(value)) : "a single value", Place(Shape(path.size(), 0)),
             is_leaf ? "a single value" : size_text(shape_[path.size()]));
    }
    if (is_leaf) return leaves_.push_back(&value);
    path.push_back(0);
    for (const Json& item : value) {
      Collect(item, path);
      ++path.back();
    }
    path.pop_back();
  }

  Shape PathTo(std::size_t position) const {
    Shape path(shape_.size());
    for (std::size_t axis = shape_.size(); axis-- > 0; position /= shape_[axis]) {
      path[axis] = static_cast<std::int64_t>(position % shape_[axis]);
    }
    return path;
  }

  std::string Place(const Shape& path) const {
    if (path.empty()) return name_.empty() ? "its value" : name_;
    return fmt::format("{}[{}]", name_, fmt::join(path, "]["));
  }

  std::string name_;
  Shape shape_;
  std::vector<const Json*> leaves_;
};

bool IsTensorMessage(const Json& value) {
  const auto has = [&](const char* field) { return value.contains(field); };
  const auto known = std::ranges::count_if(kElementFields, has) + std::ranges::count_if(kOtherFields, has);
  return value.is_object() && known == std::ssize(value) && std::ranges::any_of(kOtherFields, has);
}

std::vector<std::int64_t> IntegersIn(const Json& message, const char* field) {
  if (!message.contains(field)) return {};
  return Nest(message[field], field).Read({}, {.dtype = DType::kInt64}).ToVector<std::int64_t>();
}

// A message with only that field of bytes.
v1::Tensor FromBase64(const std::string& field, const Json& value) {
  v1::Tensor tensor;
  if (!google::protobuf::util::JsonStringToMessage(Json::object({{field, value}}).dump(), &tensor).ok()) {
    Refuse("its {} are not base64", field);
  }
  return tensor;
}

Array StoredElements(const Json& message, const FileOptions& options, Destination destination) {
  const Json declared = message.value("dtype", Json(""));
  if (!declared.is_string()) Refuse(R"(its dtype is not a name such as "float32")");
  // Bytes can only be read as what they are; numbers go straight to the dtype of the options.
  const bool declared_applies = !options.dtype || (message.contains("data") && message["data"].is_string());
  if (const auto name = declared.get<std::string>(); !name.empty() && declared_applies) {
    destination.dtype = ParseDType(name);
  }
  std::vector<std::string> fields;
  std::ranges::copy_if(kElementFields, std::back_inserter(fields), [&](const char* f) { return message.contains(f); });
  if (fields.size() > 1) Refuse("it has both {} and {}; keep one", fields[0], fields[1]);
  const DType dtype = destination.dtype.value_or(destination.floatx);
  if (fields.empty()) return {dtype, {0}, ""};
  const Json& elements = message[fields.front()];
  if (fields.front().starts_with("string")) {
    const v1::Tensor tensor = FromBase64(fields.front(), elements);
    return {Shape{tensor.string_values_size()}, tensor.string_values()};
  }
  if (fields.front() == "data" && elements.is_string()) {
    std::string bytes = std::move(*FromBase64("data", elements).mutable_data());
    if (dtype == DType::kString) return {dtype, IntegersIn(message, "shape"), std::move(bytes)};
    const auto count = static_cast<std::int64_t>(bytes.size() / ItemSize(dtype));
    return {dtype, {count}, std::move(bytes)};
  }
  return Nest(elements, fields.front()).Read(options, destination);
}

Array ReadTensorMessage(const Json& message, const FileOptions& options, const Destination& destination) {
  Array stored = StoredElements(message, options, destination);
  const Shape shape = IntegersIn(message, "shape");  // The JSON form of a scalar's message leaves it out.
  if (message.value("sparse", Json(false)) != false) {
    return Array::Sparse(shape, IntegersIn(message, "indices"), stored);
  }
  if (message.contains("indices")) Refuse(R"(it has indices; add "sparse": true)");
  if (!message.contains("shape") && stored.shape() != Shape{1}) return stored;
  if (stored.ndim() > 1 ? stored.shape() != shape : ElementCount(stored.shape()) != ElementCount(shape)) {
    Refuse("its shape is {}, but its elements have shape {}", ToString(shape), ToString(stored.shape()));
  }
  return {stored.dtype(), shape, std::string(stored.bytes())};
}

// The results of a response are its members 0, 1 and so on.
std::pair<std::string, const Json*> MemberOf(const Json& object, const FileOptions& options) {
  const Json* whole = &object;
  if (const auto values = object.find("values"); values != object.end() && values->is_array() && !values->empty() &&
                                                 std::ranges::all_of(*values, IsTensorMessage)) {
    whole = &*values;
  }
  std::vector<std::string> names;
  for (const auto& member : whole->items()) names.push_back(member.key());
  const std::size_t chosen = ChooseMember(names, options);
  return {names[chosen], &*std::next(whole->begin(), static_cast<std::ptrdiff_t>(chosen))};
}

std::string SpellForJson(const Array& array, std::int64_t position) {
  if (array.dtype() == DType::kString) return Json(std::string(array.StringAt(position))).dump();
  std::string text = SpellElement(array, position);
  if (text == "nan") return R"("NaN")";
  if (text.ends_with("inf")) return text == "inf" ? R"("Infinity")" : R"("-Infinity")";
  return text;
}

bool IsAllUtf8(const Array& strings) {
  for (std::int64_t position = 0; position < strings.size(); ++position) {
    if (!internal::IsUtf8(strings.StringAt(position))) return false;
  }
  return true;
}

// Protobuf's own form, which has each string in base64.
std::string AsBase64(const Array& strings) {
  v1::Tensor tensor;
  tensor.set_dtype(std::string(ToString(strings.dtype())));
  tensor.mutable_shape()->Add(strings.shape().begin(), strings.shape().end());
  for (std::string& each : strings.ToVector<std::string>()) tensor.add_string_values(std::move(each));
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(tensor, &text).ok()) Refuse("the strings are too large for JSON");
  return text + '\n';
}

// For numbers, as in a response.
std::string_view ElementFieldOf(DType dtype) {
  if (dtype == DType::kString) return "values";
  if (dtype == DType::kUInt64) return "uint_values";
  return VisitDType(dtype, []<class T>(T) { return std::integral<T>; }) ? "int_values" : "values";
}

}  // namespace

Array ReadJson(std::string_view text, const FileOptions& options, const Destination& destination) {
  const Json document = Parse(text);
  const bool has_members = document.is_object() && !IsTensorMessage(document);
  if (options.member && !has_members) Refuse("it holds one value, and no member '{}'", *options.member);
  const auto [name, value] = has_members ? MemberOf(document, options) : std::pair(std::string(), &document);
  if (IsTensorMessage(*value)) return ReadTensorMessage(*value, options, destination);
  return Nest(*value, name).Read(options, destination);
}

std::string WriteJson(const Array& array) {
  if (array.dtype() == DType::kString && !IsAllUtf8(array)) return AsBase64(array);
  std::string text =
      fmt::format(R"({{"dtype": "{}", "shape": [{}], )", ToString(array.dtype()), fmt::join(array.shape(), ", "));
  if (array.sparse()) text += fmt::format(R"("sparse": true, "indices": [{}], )", fmt::join(array.indices(), ", "));
  text += fmt::format(R"("{}": [)", ElementFieldOf(array.dtype()));
  for (std::int64_t position = 0; position < array.size(); ++position) {
    text.append(position == 0 ? "" : ", ").append(SpellForJson(array, position));
  }
  return text + "]}\n";
}

std::map<std::string, std::string> KeysOfInputs(std::string_view model_config) {
  const Json config = Json::parse(model_config, nullptr, /*allow_exceptions=*/false);
  std::map<std::string, std::string> keys;
  const auto inputs = config.find("input_layers");
  if (inputs == config.end() || !inputs->is_object()) return keys;
  for (const auto& input : inputs->items()) {
    const Json& origin = input.value();  // A layer's name, and which of its calls and results.
    if (origin.is_array() && !origin.empty() && origin[0].is_string()) keys[origin[0].get<std::string>()] = input.key();
  }
  return keys;
}

}  // namespace tensord::ctl
