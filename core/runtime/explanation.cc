#include "core/runtime/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <iterator>

#include "core/base/text.h"

namespace tensord::core {
namespace {

constexpr std::string_view kTruncated = "Only the first values and steps are shown.";

std::string Milliseconds(Duration time) {
  return fmt::format("{:.3f} ms", std::chrono::duration<double, std::milli>(time).count());
}

std::string Cost(const Explanation::Step& step) {
  return fmt::format("{}, reads {}, writes {}", Milliseconds(step.time), FormatBytes(step.bytes_read),
                     FormatBytes(step.bytes_written));
}

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
  return escaped;
}

// Node ids carry the cluster's name, since given values appear in both.
void AppendNode(std::string& dot, std::string_view cluster, std::string_view name, std::string_view label,
                const std::vector<std::string>& inputs) {
  fmt::format_to(std::back_inserter(dot), "    \"{} {}\" [label=\"{}\"];\n", cluster, name, label);
  for (const std::string& input : inputs) {
    if (input == "constant") continue;
    if (cluster == "plan" && input.starts_with('%')) {
      fmt::format_to(std::back_inserter(dot), "    \"plan {0}\" [label=\"{0}\", shape=ellipse];\n", input);
    }
    fmt::format_to(std::back_inserter(dot), "    \"{0} {1}\" -> \"{0} {2}\";\n", cluster, input, name);
  }
}

}  // namespace

std::string ToText(const Explanation& explanation) {
  std::string text = "Graph\n";
  const auto out = std::back_inserter(text);
  for (const auto& value : explanation.graph) {
    fmt::format_to(out, "  {} = {}: {}\n", value.name, value.definition, value.type);
  }
  fmt::format_to(out, "Plan (compiled in {}, ran in {})\n", Milliseconds(explanation.compile_time),
                 Milliseconds(explanation.run_time));
  for (const auto& step : explanation.steps) {
    fmt::format_to(out, "  {} = [{}]({}): {}; {}\n", step.name, step.work, fmt::join(step.inputs, ", "), step.type,
                   Cost(step));
  }
  if (explanation.truncated) fmt::format_to(out, "{}\n", kTruncated);
  return text;
}

std::string ToGraphviz(const Explanation& explanation) {
  std::string dot = "digraph tensord {\n  node [shape=box];\n";
  if (explanation.truncated) dot += fmt::format("  label=\"{}\";\n", kTruncated);
  dot += "  subgraph cluster_graph {\n    label=\"Graph\";\n";
  for (const auto& value : explanation.graph) {
    AppendNode(dot, "graph", value.name, fmt::format("{} = {}\\n{}", value.name, Escaped(value.definition), value.type),
               value.inputs);
  }
  dot += "  }\n  subgraph cluster_plan {\n    label=\"Plan\";\n";
  for (const auto& step : explanation.steps) {
    AppendNode(dot, "plan", step.name, fmt::format("{} = {}\\n{}\\n{}", step.name, step.work, step.type, Cost(step)),
               step.inputs);
  }
  return dot + "  }\n}\n";
}

}  // namespace tensord::core
