#include "core/models/network/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/network/run.h"
#include "core/models/traced.h"
#include "core/models/weights.h"

namespace tensord::core {
namespace {

using Row = std::vector<std::string>;
constexpr size_t kCountColumn = 2;

std::string WithCommas(int64_t number) {
  std::string text = std::to_string(number);
  for (auto place = std::ssize(text) - 3; place > 0; place -= 3) text.insert(place, ",");
  return text;
}

std::string ShapesOf(const std::vector<Expr>& tensors) {
  std::vector<std::string> shapes;
  shapes.reserve(tensors.size());
  for (const Expr& tensor : tensors) shapes.push_back(ToString(tensor.shape()));
  if (shapes.empty()) return "?";
  return shapes.size() == 1 ? shapes.front() : fmt::format("[{}]", fmt::join(shapes, ", "));
}

std::string ConnectionsOf(const Network& network, const Network::Entry& entry) {
  std::vector<std::string> sources;
  for (size_t node = entry.first_node; node < entry.first_node + entry.node_count; ++node) {
    for (const auto [from, output] : network.nodes()[node].inputs) {
      const Network::Entry& source = network.EntryOf(from);
      sources.push_back(fmt::format("{}[{}][{}]", source.name, from - source.first_node, output));
    }
  }
  return sources.empty() ? "-" : fmt::format("{}", fmt::join(sources, ", "));
}

bool IsChain(const Network& network) {
  const auto reads_one = [](const Network::Node& node) { return node.inputs.size() <= 1; };
  return network.inputs().size() == 1 && network.outputs().size() == 1 &&
         network.nodes().size() == network.entries().size() && std::ranges::all_of(network.nodes(), reads_one);
}

std::string DrawTable(const std::vector<Row>& rows) {
  constexpr size_t kWidestColumn = 80;  // A longer cell sticks out, rather than widening every row.
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], std::min(row[i].size(), kWidestColumn));
  }
  std::string text;
  const auto rule = [&](const std::array<std::string_view, 4>& pieces) {
    const auto [left, line, crossing, right] = pieces;
    for (size_t i = 0; i < widths.size(); ++i) {
      text += i == 0 ? left : crossing;
      for (size_t drawn = 0; drawn < widths[i] + 2; ++drawn) text += line;
    }
    text.append(right).push_back('\n');
  };
  const auto cells = [&](const Row& row, std::string_view bar) {
    for (size_t i = 0; i < widths.size(); ++i) {
      text += i == kCountColumn ? fmt::format("{} {:>{}} ", bar, row[i], widths[i])
                                : fmt::format("{} {:<{}} ", bar, row[i], widths[i]);
    }
    text.append(bar).push_back('\n');
  };
  rule({"┏", "━", "┳", "┓"});
  cells(rows.front(), "┃");
  rule({"┡", "━", "╇", "┩"});
  for (size_t i = 1; i < rows.size(); ++i) {
    if (i > 1) rule({"├", "─", "┼", "┤"});
    cells(rows[i], "│");
  }
  rule({"└", "─", "┴", "┘"});
  return text;
}

std::string Total(std::string_view label, int64_t elements, int64_t bytes) {
  return fmt::format(" {} params: {} ({})\n", label, WithCommas(elements), FormatBytes(bytes));
}

std::string WithTotals(const ObjectGraph& objects, ObjectId model, const std::string& body) {
  const auto [all, trainable] = CountParameters(objects, model);
  const std::optional<Precision> precision = objects[model].definition->precision();
  return fmt::format("Model: \"{}\"\n{}{}{}{}{}", objects[model].own_name, body,
                     precision ? fmt::format(" Precision: {}\n", Name(*precision)) : "",
                     Total("Total", all.elements, all.bytes), Total("Trainable", trainable.elements, trainable.bytes),
                     Total("Non-trainable", all.elements - trainable.elements, all.bytes - trainable.bytes));
}

// It has no layers to list.
std::string ListWeightsAndFunctions(const ObjectGraph& objects, ObjectId model) {
  std::vector<Row> rows{{"Weight", "Type", "Param #"}};
  for (const auto& [path, weight] : TracedVariables(objects, model, kWeightsEdge)) {
    rows.push_back({path, ToString(weight.type()), WithCommas(ElementCount(weight.type().shape).value())});
  }
  std::string text = DrawTable(rows) + fmt::format(" Traced from: {}\n", ClassNameOf(objects[model]));
  for (const Function* function : TracedFunctions(objects, model)) {
    text += fmt::format(" Function: {} -> {}\n", function->signature(), fmt::join(function->output_names(), ", "));
  }
  return text;
}

}  // namespace

std::string SummarizeModel(Tracing& tracing, ObjectId model) {
  const ObjectGraph& objects = tracing.objects;
  if (objects[model].is_traced()) return WithTotals(objects, model, ListWeightsAndFunctions(objects, model));
  const Network network(objects[model].definition->json());
  std::vector<std::vector<Expr>> results(network.nodes().size());
  if (network.has_input_types()) results = RunNetwork(tracing, model, network, InputPlaceholders(tracing, network));

  std::vector<Row> rows{{"Layer (type)", "Output Shape", "Param #", "Connected to"}};
  if (IsChain(network)) rows.front().pop_back();
  for (const Network::Entry& entry : network.entries()) {
    tracing.context.resources.cancellation.Check();
    if (network.is_sequential() && entry.kind == EntryKind::kInput) continue;
    int64_t count = 0;
    if (entry.kind == EntryKind::kLayer) {
      count = CountParameters(objects, objects.FindChild(model, std::to_string(entry.place))).all.elements;
    }
    rows.push_back({fmt::format("{} ({})", entry.name, TextOf(*entry.json, "class_name")),
                    entry.node_count > 0 ? ShapesOf(results[entry.first_node]) : "?",
                    count > 0 || network.has_input_types() ? WithCommas(count) : "0 (unbuilt)",
                    ConnectionsOf(network, entry)});
  }

  return WithTotals(objects, model, DrawTable(rows));
}

}  // namespace tensord::core
