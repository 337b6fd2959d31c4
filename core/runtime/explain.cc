#include "core/runtime/explain.h"

#include <algorithm>
#include <utility>

#include "common/ascii.h"
#include "core/ops/registry.h"
#include "core/runtime/compiled_trace.h"
#include "core/runtime/executor.h"

namespace tensord::core {
namespace {

constexpr size_t kLongestDefinition = 120;
constexpr size_t kMostInputs = 16;

std::string ValueName(int64_t number) { return fmt::format("%{}", number); }

std::string DefineGiven(const Source& source) {
  switch (source.kind) {
    case Source::Kind::kVariable:
      return "variable " + source.name;
    case Source::Kind::kPlaceholder:
      return "feed " + source.name;
    case Source::Kind::kConstant:
      return "constant";
    case Source::Kind::kCall:
      break;
  }
  return fmt::format("feed in place of {}", source.op->name);
}

// The call's spelling, with its inputs' names put in.
std::string DefineCall(const Source& call, const std::vector<std::string>& inputs) {
  std::string definition;
  auto next = inputs.begin();
  for (const char c : std::string_view(call.spelling).substr(0, kLongestDefinition)) {
    definition += c == '$' && next != inputs.end() ? *next++ : std::string(1, IsPrintable(c) ? c : '?');
  }
  return call.spelling.size() > kLongestDefinition ? definition + "...)" : definition;
}

// Lists the graph, and gives the name of each of the trace's inputs.
std::vector<std::string> ListGraph(const Trace& trace, const std::vector<TensorType>& types, Explanation& explanation) {
  std::vector<std::string> input_names(trace.inputs().size(), "entropy");
  int64_t number = 0;
  const auto list = [&](std::string definition, const std::vector<std::string>& inputs) {
    if (explanation.graph.size() < Explanation::kLongestList) {
      explanation.graph.push_back({ValueName(number), std::move(definition), inputs, types[number]});
    }
    ++number;
  };
  auto next_input = input_names.begin();
  for (const Outline::Entry& entry : trace.entries()) {
    const Source& source = *entry.symbol.source;
    if (entry.role != Outline::Role::kCall) {
      next_input = std::fill_n(next_input, types[number].sparse ? 2 : 1, ValueName(number));
      list(DefineGiven(source), {});
      continue;
    }
    if (source.draws) ++next_input;
    std::vector<std::string> inputs;
    for (const Symbol* input : std::span(source.inputs).first(std::min(source.inputs.size(), kMostInputs))) {
      inputs.push_back(ValueName(trace.NumberOf(*input)));
    }
    for (size_t i = 0; i < source.types.size(); ++i) {
      list(DefineCall(source, inputs) + (source.types.size() > 1 ? fmt::format("[{}]", i) : ""), inputs);
    }
  }
  explanation.truncated = std::ssize(explanation.graph) < number;
  return input_names;
}

void ListSteps(const Plan& plan, const Trace& trace, const std::vector<std::string>& input_names,
               std::span<const Duration> times, Explanation& explanation) {
  struct Slot {
    std::string name;
    int64_t bytes = 0;
  };
  std::vector<Slot> slots(plan.slot_count);
  for (const auto& [slot, position] : plan.inputs) {
    slots[slot] = {input_names[position], trace.inputs()[position].bytes()};
  }
  for (const auto& [slot, constant] : plan.constants) slots[slot] = {"constant", constant.bytes()};

  const size_t count = std::min(plan.steps.size(), Explanation::kLongestList);
  explanation.truncated = explanation.truncated || count < plan.steps.size();
  for (size_t i = 0; i < count; ++i) {
    const Step& step = plan.steps[i];
    Explanation::Step listed{
        fmt::format("${}", i), step.label, {}, {step.result().dtype, ToShape(step.result().sizes)}, times[i], 0, 0};
    for (const auto& [slot, dtype, sizes] : step.results) {
      slots[slot] = {listed.name, ElementCount(sizes) * SizeOf(dtype)};
      listed.bytes_written += slots[slot].bytes;
    }
    for (const int input : step.inputs) {
      if (listed.inputs.size() < kMostInputs) listed.inputs.push_back(slots[input].name);
      listed.bytes_read += slots[input].bytes;
    }
    explanation.steps.push_back(std::move(listed));
  }
}

}  // namespace

Explanation Explain(const Context& context, const Trace& trace) {
  Explanation explanation;
  std::vector<TensorType> types;
  const TimePoint start = Now();
  const CompiledTrace compiled(context, trace, [&](const AnyValue& value) { types.push_back(TypeOf(value)); });
  explanation.compile_time = Now() - start;

  Execute(context, compiled.plan, trace.inputs());
  std::vector<Duration> times;
  times.reserve(compiled.plan.steps.size());
  TimePoint last = Now();
  Execute(context, compiled.plan, trace.inputs(), [&] {
    const TimePoint previous = std::exchange(last, Now());
    explanation.run_time += times.emplace_back(last - previous);
  });

  ListSteps(compiled.plan, trace, ListGraph(trace, types, explanation), times, explanation);
  return explanation;
}

}  // namespace tensord::core
