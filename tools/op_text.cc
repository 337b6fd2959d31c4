#include "tools/op_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <map>
#include <string_view>
#include <vector>

#include "tools/source_text.h"

namespace tensord::tools {
namespace {

using core::OpDef;
using core::Parameter;
using core::Returns;

// A function of the same name would hide these types of the client.
constexpr std::array<std::string_view, 3> kTakenNames{"Array", "Shape", "Slice"};

std::map<std::string_view, std::vector<const OpDef*>> ByFamily(const core::OpMap& ops) {
  std::map<std::string_view, std::vector<const OpDef*>> families;
  for (const auto& [name, op] : ops) families[op.family].push_back(&op);
  return families;
}

std::string Comment(const std::string& text) { return Wrapped("// ", Words(text), "// "); }

std::string FunctionName(const OpDef& op) {
  std::string name;
  char previous = '_';
  for (const char c : LocalName(op)) {
    if (c != '_') name += previous == '_' ? static_cast<char>(std::toupper(c)) : c;
    previous = c;
  }
  return Namespace(op).empty() && std::ranges::count(kTakenNames, name) > 0 ? name + "Op" : name;
}

std::string QualifiedName(const OpDef& op) {
  return fmt::format("{}{}{}", Namespace(op), Namespace(op).empty() ? "" : "::", FunctionName(op));
}

std::string VariableName(const Parameter& parameter) {
  std::string name(parameter.name);
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  return name == "default" ? "default_value" : name;  // It is a keyword of C++.
}

std::string Literal(const core::Argument& value) {
  if (value.is<core::Argument::None>()) return "kNone";
  if (const auto* text = value.get<std::string>()) return fmt::format("\"{}\"", *text);
  std::string python;
  value.Spell(python);
  if (python == "True") return "true";
  return python == "False" ? "false" : python;
}

std::string_view ReturnType(const OpDef& op) { return op.returns == Returns::kList ? "TensorList" : "Tensor"; }

std::string ParameterDeclaration(const Parameter& parameter) {
  return (parameter.variadic ? "const std::vector<Argument>& " : "const Argument& ") + VariableName(parameter);
}

std::string Declaration(const OpDef& op) {
  std::vector<std::string> parameters;
  parameters.reserve(op.parameters.size());
  for (const Parameter& parameter : op.parameters) {
    parameters.push_back(ParameterDeclaration(parameter) +
                         (parameter.default_value ? " = " + Literal(*parameter.default_value) : ""));
  }
  const std::string_view caveat = op.returns == Returns::kTensorOrList ? " Wrap a list result in TensorList." : "";
  std::string text = Comment(fmt::format("{}{}", op.summary, caveat)) +
                     WrappedList(fmt::format("{} {}(", ReturnType(op), FunctionName(op)), parameters, ");");
  if (Namespace(op).empty()) return text;
  return fmt::format("namespace {0} {{\n{1}}}  // namespace {0}\n", Namespace(op), text);
}

// Arguments go by position, except that those after a variadic parameter can only go by keyword.
std::string Body(const OpDef& op) {
  const auto variadic = std::ranges::find(op.parameters, true, &Parameter::variadic);
  std::vector<std::string> positional;
  std::transform(op.parameters.begin(), variadic, std::back_inserter(positional), VariableName);
  const bool list = op.returns == Returns::kList;
  const std::string call = fmt::format("  return {}Apply(\"{}\", ", list ? "TensorList(" : "", op.name);
  const std::string_view end = list ? "}));" : "});";
  if (variadic == op.parameters.end()) return WrappedList(call + "{", positional, end);

  std::vector<std::string> keywords;
  std::transform(variadic + 1, op.parameters.end(), std::back_inserter(keywords), [](const Parameter& parameter) {
    return fmt::format("{{\"{}\", {}}}", parameter.name, VariableName(parameter));
  });
  return WrappedList("  std::vector<Argument> positional{", positional, "};") +
         fmt::format("  positional.insert(positional.end(), {0}.begin(), {0}.end());\n", VariableName(*variadic)) +
         WrappedList(call + "positional, {", keywords, end);
}

std::string Definition(const OpDef& op) {
  std::vector<std::string> parameters;
  std::ranges::transform(op.parameters, std::back_inserter(parameters), ParameterDeclaration);
  return WrappedList(fmt::format("{} {}(", ReturnType(op), QualifiedName(op)), parameters, ") {") + Body(op) + "}\n";
}

std::string CppFile(std::string_view includes, std::string_view code) {
  return fmt::format("// {}\n// clang-format off\n\n{}\nnamespace tensord {{\n{}\n}}  // namespace tensord\n", kNotice,
                     includes, code);
}

// Within a table, a bar ends the cell even between backticks.
std::string Cell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell;
}

}  // namespace

std::string ClientHeader(const core::OpMap& ops) {
  std::string code;
  for (const auto& [family, members] : ByFamily(ops)) {
    code += fmt::format("\n// ---- {} ----\n", family);
    for (const OpDef* op : members) code += '\n' + Declaration(*op);
  }
  return CppFile(
      "#pragma once\n\n#include \"tensord/argument.h\"\n#include \"tensord/tensor.h\"\n\n"
      "// keras.ops, with Keras's parameters and defaults. These functions build a graph and make no call.",
      code);
}

std::string ClientSource(const core::OpMap& ops) {
  std::string code;
  for (const auto& [name, op] : ops) code += '\n' + Definition(op);
  return CppFile("#include \"tensord/ops.h\"\n", code);
}

std::string ReferencePage(const core::OpMap& ops) {
  std::string page = fmt::format(
      "<!-- {} -->\n\n# Ops\n\n"
      "Expression text and structured nodes can call these {} ops, with Keras's parameters and defaults. Each is also\n"
      "a function of the [C++ client](client.md) and, under its own name, of the Python package's\n"
      "[`tensord.ops`](python.md#tensors). `tensorctl ops` lists those of a running server.\n",
      kNotice, ops.size());
  for (const auto& [family, members] : ByFamily(ops)) {
    page += fmt::format("\n## {}\n\n| Op | C++ | Result |\n|---|---|---|\n", family);
    for (const OpDef* op : members) {
      page += fmt::format("| `{}` | `{}` | {} |\n", op->signature, QualifiedName(*op), Cell(op->summary));
    }
  }
  return page;
}

}  // namespace tensord::tools
