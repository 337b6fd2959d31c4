#include "core/models/python_values.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {
namespace {

Json NumberToJson(Scalar number) {
  if (number.is_bool()) return number.ToInt64() != 0;
  if (number.is_float()) return number.ToDouble();
  return number.ToDouble() < 0 ? Json(number.ToInt64()) : Json(number.ToUInt64());
}

Json NestedElements(const Tensor& tensor, size_t axis, int64_t& next) {
  if (axis == tensor.sizes().size()) {
    return IsString(tensor.dtype()) ? Json(tensor.text(next++)) : NumberToJson(tensor.at(next++));
  }
  Json items = Json::array();
  for (int64_t i = 0; i < tensor.sizes()[axis]; ++i) items.push_back(NestedElements(tensor, axis + 1, next));
  return items;
}

Json Tagged(std::string_view class_name, Json config) {
  return {{"class_name", class_name}, {"config", std::move(config)}};
}

}  // namespace

bool IsKerasTensor(const Json& value) { return TextOf(value, "class_name") == "__keras_tensor__"; }

bool IsArray(const Json& value) {
  const std::string_view class_name = TextOf(value, "class_name");
  return class_name == "__tensor__" || class_name == "__numpy__";
}

bool HasTensor(const Json& value) {
  return IsKerasTensor(value) || IsArray(value) || (value.is_structured() && std::ranges::any_of(value, HasTensor));
}

Argument FromJson(const Json& value, FunctionRef<Argument(const Json&)> tensor) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return Scalar(value.get<bool>());
  if (value.is_number_float()) return Scalar(value.get<double>());
  if (value.is_number_unsigned()) return Scalar(value.get<uint64_t>());
  if (value.is_number()) return Scalar(value.get<int64_t>());
  if (value.is_string()) return value.get<std::string>();
  if (IsKerasTensor(value) || IsArray(value)) return tensor(value);

  const std::string_view class_name = TextOf(value, "class_name");
  const Json& config = MemberOf(value, "config");
  const auto field = [&](std::string_view name) { return FromJson(MemberOf(config, name), tensor); };
  if (class_name == "__ellipsis__") return Argument::Ellipsis();
  if (class_name == "__slice__") return Argument::Slice{{field("start"), field("stop"), field("step")}};
  if (!class_name.empty()) throw InvalidArgument("a value of the class {} is not supported", Quoted(class_name));

  Argument::List list;
  for (const Json& item : value) list.items.push_back(FromJson(item, tensor));
  return list;
}

Argument FromJson(const Json& value) {
  return FromJson(value, [](const Json& tensor) {
    if (!IsArray(tensor)) throw InvalidArgument("an option cannot be a symbolic tensor");
    return FromJson(MemberOf(MemberOf(tensor, "config"), "value"));
  });
}

Json ToJson(const Argument& value, FunctionRef<Json(const Symbol&)> tensor) {
  if (const auto* symbol = value.get<Symbol>()) return tensor(*symbol);
  if (const auto* number = value.get<Scalar>()) return NumberToJson(*number);
  if (const auto* text = value.get<std::string>()) return *text;
  if (value.is<Argument::Ellipsis>()) return Tagged("__ellipsis__", Json::object());

  Json items = Json::array();
  for (const Argument& item : value.children()) items.push_back(ToJson(item, tensor));
  if (value.is<Argument::List>()) return items;
  if (!value.is<Argument::Slice>()) return nullptr;
  return Tagged("__slice__", {{"start", items[0]}, {"stop", items[1]}, {"step", items[2]}});
}

Json ToJson(const Tensor& constant) {
  int64_t next = 0;
  return Tagged("__tensor__", {{"value", NestedElements(constant, 0, next)}, {"dtype", Name(constant.dtype())}});
}

Json ToJson(const Shape& shape) {
  Json sizes = Json::array();
  for (const Dim size : shape) sizes.push_back(size.known() ? Json(size.value()) : Json());
  return sizes;
}

Shape ShapeFromJson(const Json& sizes) {
  const auto is_size = [](const Json& size) { return size.is_null() || size.is_number_integer(); };
  if (!sizes.is_array() || !std::ranges::all_of(sizes, is_size)) {
    throw InvalidArgument("{} is not a shape; give a list of integers and nulls", Excerpt(sizes));
  }
  Shape shape;
  for (const Json& size : sizes) shape.push_back(size.is_null() ? Dim::Unknown() : size.get<int64_t>());
  return shape;
}

}  // namespace tensord::core
