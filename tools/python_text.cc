#include "tools/python_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "tools/source_text.h"

namespace tensord::tools {
namespace {

using core::OpDef;
using core::Parameter;
using core::Returns;

struct Module {
  std::string imports;
  std::vector<std::string> exports;
  std::string functions;
};

// Python has to choose the class of a result before the server has seen the call.
std::string_view WhenItIsAList(const OpDef& op) {
  if (op.name == "linspace") return "retstep";
  if (op.name == "svd") return "compute_uv";
  if (op.name == "unique") return "return_index or return_inverse or return_counts";
  if (op.name == "where") return "x1 is None and x2 is None";
  throw std::logic_error(fmt::format("say in {} when {} gives a list", __FILE__, op.name));
}

std::string ResultClass(const OpDef& op) {
  if (op.returns == Returns::kTensorOrList) return fmt::format("(TensorList if {} else Tensor)", WhenItIsAList(op));
  return op.returns == Returns::kList ? "TensorList" : "Tensor";
}

std::string PythonLiteral(const core::Argument& value) {
  if (const auto* text = value.get<std::string>()) return fmt::format("'{}'", *text);
  std::string python;
  value.Spell(python);
  return python;
}

std::string PythonDeclaration(const Parameter& parameter) {
  const std::string literal = parameter.default_value ? PythonLiteral(*parameter.default_value) : "";
  std::string_view type = literal == "True" || literal == "False" ? "bool" : "Argument";
  if (parameter.name == "dtype") type = "DType | None";
  return fmt::format("{}{}: {}{}{}", parameter.variadic ? "*" : "", parameter.name, type, literal.empty() ? "" : " = ",
                     literal);
}

// They go by position, except that those after a variadic parameter can only go by keyword.
std::vector<std::string> Arguments(const OpDef& op) {
  std::vector<std::string> arguments{fmt::format("'{}'", op.name)};
  bool by_keyword = false;
  for (const Parameter& parameter : op.parameters) {
    arguments.push_back(by_keyword ? fmt::format("{0}={0}", parameter.name)
                                   : fmt::format("{}{}", parameter.variadic ? "*" : "", parameter.name));
    by_keyword = by_keyword || parameter.variadic;
  }
  return arguments;
}

std::string Function(const OpDef& op) {
  std::vector<std::string> parameters;
  std::ranges::transform(op.parameters, std::back_inserter(parameters), PythonDeclaration);
  const std::string result = op.returns == Returns::kTensorOrList ? "Any" : ResultClass(op);
  return WrappedList(fmt::format("def {}(", LocalName(op)), parameters, fmt::format(") -> {}:", result)) +
         Wrapped("    ", Words(fmt::format(R"("""{}""")", op.summary)), "    ") +
         WrappedList(fmt::format("    return {}(op_call(", ResultClass(op)), Arguments(op), "))");
}

std::string Text(const Module& module) {
  return fmt::format(R"(# {}
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType
{}
{}{})",
                     kNotice, module.imports, WrappedList("__all__ = [", module.exports, "]"), module.functions);
}

}  // namespace

std::map<std::string, std::string> PythonModules(const core::OpMap& ops) {
  std::map<std::string_view, Module> modules;
  Module& package = modules[""];
  for (const auto& [name, op] : ops) {
    if (!modules.contains(Namespace(op))) {
      package.imports += fmt::format("from tensord.ops import {}\n", Namespace(op));
      package.exports.push_back(fmt::format("'{}'", Namespace(op)));
    }
    Module& module = modules[Namespace(op)];
    module.exports.push_back(fmt::format("'{}'", LocalName(op)));
    // An op that takes functions has to call them, and is written by hand.
    if (op.trace != nullptr) {
      module.imports.insert(0, fmt::format("from tensord._control_flow import {}\n", LocalName(op)));
    } else {
      module.functions += "\n\n" + Function(op);
    }
  }
  std::map<std::string, std::string> files;
  for (const auto& [name, module] : modules) {
    files[fmt::format("{}.py", name.empty() ? "__init__" : name)] = Text(module);
  }
  return files;
}

}  // namespace tensord::tools
