#include "core/models/network/tensorflow_ops.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/identifier.h"
#include "core/models/network/known_sizes.h"
#include "core/models/network/tensorflow_table.h"
#include "core/models/problems.h"
#include "core/models/python_values.h"

namespace tensord::core {

Expr TensorFlowCall::operator[](std::string_view parameter) const {
  const Options::Option* found = parameters_.Find(parameter);
  return found != nullptr ? arguments_[found - parameters_.all().data()] : Expr();
}

Expr TensorFlowCall::Array(std::string_view parameter) const {
  const Expr given = (*this)[parameter];
  return given.is_tensor() ? given : Op(context_, "array", {given});
}

int64_t TensorFlowCall::Int(std::string_view parameter) const {
  const Expr given = (*this)[parameter];
  if (const auto* number = given.value().get<Scalar>()) return number->ToInt64();
  throw InvalidArgument("{} must be a plain integer, but is {}", parameter, given.value().Describe());
}

std::string TensorFlowCall::Text(std::string_view parameter) const {
  const Expr given = (*this)[parameter];
  const auto* text = given.value().get<std::string>();
  if (text == nullptr) throw InvalidArgument("{} must be a string, but is {}", parameter, given.value().Describe());
  std::string lower = *text;
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

// Most functions have one meaning under all their names, and a raw op's name is usually its function's in camel case.
const TensorFlowOp& FindTensorFlowOp(std::string_view class_name) {
  const std::vector<TensorFlowOp>& ops = AllTensorFlowOps();
  std::string_view name = class_name.substr(kTensorFlowPrefix.size());
  if (const auto exact = std::ranges::find(ops, name, &TensorFlowOp::name); exact != ops.end()) return *exact;
  for (const std::string_view module : {"compat.v1.", "math.", "nn.", "linalg."}) {
    if (name.starts_with(module)) name.remove_prefix(module.size());
  }
  const auto found = std::ranges::find_if(ops, [&](const TensorFlowOp& op) { return IsSameName(op.name, name); });
  if (found == ops.end()) throw InvalidArgument("{} is not a supported op", Quoted(class_name));
  return *found;
}

Json BindTensorFlowArguments(const TensorFlowOp& op, const Json& call) {
  const std::vector<Options::Option>& parameters = op.parameters.all();
  const Json& positional = MemberOf(call, "args");
  if (!positional.is_array() || positional.size() > parameters.size()) {
    throw InvalidArgument("the call of tf.{} has too many arguments, or no list of them", op.name);
  }
  Json named = Json::object();
  for (size_t i = 0; i < positional.size(); ++i) {
    if (!positional[i].is_null()) named[parameters[i].name] = positional[i];
  }
  for (const auto& [keyword, value] : MemberOf(call, "kwargs").items()) {
    if (!value.is_null() && keyword != "name") named[keyword] = value;
  }
  Problems problems(Problems::Origin::kFile);
  op.parameters.Check(fmt::format("tf.{}", op.name), named, problems);
  if (!problems.empty()) throw InvalidArgument("{}", problems.List());

  Json values = Json::array();
  for (const Options::Option& parameter : parameters) {
    if (parameter.is_fixed) continue;
    values.push_back(named.contains(parameter.name) ? named[parameter.name] : *parameter.default_value);
  }
  return values;
}

bool IsPlainCall(const TensorFlowOp& op, const Json& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Options::Option& parameter = op.parameters.all()[i];
    if (parameter.kind == "sizes" && HasTensor(values[i])) return false;
    if (i >= op.shared && (!parameter.default_value || values[i] != *parameter.default_value)) return false;
  }
  return !op.op.empty();
}

Expr CallTensorFlowOp(const OpContext& context, const TensorFlowOp& op, const std::vector<Argument>& values) {
  const std::vector<Options::Option>& parameters = op.parameters.all();
  std::vector<Expr> arguments(parameters.size());
  for (size_t i = 0; i < std::min(values.size(), parameters.size()); ++i) {
    arguments[i] = parameters[i].kind == "sizes" ? WithKnownSizes(context, values[i]) : Expr(context, values[i]);
  }
  try {
    if (op.formula != nullptr) return op.formula({context, op.parameters, std::move(arguments)});
    arguments.resize(op.shared);
    return Op(context, op.op, arguments);
  } catch (const Error& error) {
    throw error.At(fmt::format("tf.{}", op.name));
  }
}

}  // namespace tensord::core
