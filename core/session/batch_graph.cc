#include "core/session/batch_graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/graph/sample_flow.h"
#include "core/kernels/context.h"
#include "core/ops/call.h"
#include "core/runtime/executor.h"
#include "core/runtime/plan.h"

namespace tensord::core {
namespace {

// Computes the sizes that follow from other sizes. One that depends on data may differ from batch to batch.
class SizeResolver final : public Resolver {
 public:
  explicit SizeResolver(const Context& context) : context_(context) {}

  Tensor Resolve(Value value) override {
    const Plan plan = Compile({&value, 1}, context_.kernels, 1, context_.cancellation);
    if (!plan.inputs.empty()) throw InvalidArgument("a size depends on data");
    return Execute(context_, plan, {}).front();
  }

 private:
  const Context& context_;
};

std::vector<Value> LowerOutputs(std::span<const Symbol> outputs, const Bindings& bindings, Graph& graph) {
  const Trace trace(outputs, bindings, graph.resources());
  const std::vector<AnyValue> values = trace.Lower(graph);
  std::vector<Value> lowered;
  for (const Symbol& output : outputs) lowered.push_back(std::get<Value>(values[trace.NumberOf(output)]));
  return lowered;
}

// A layer that is called on a known number of samples writes it into the shapes that it asks for. This guesses where,
// and the proof catches a wrong guess.
std::optional<Argument> ShapeForBatch(const Parameter& parameter, const Argument& shape, int64_t samples,
                                      int64_t size) {
  if (!parameter.name.ends_with("shape") || !shape.is<Argument::List>()) return std::nullopt;
  Argument::List sizes = *shape.get<Argument::List>();
  for (Argument& item : sizes.items) {
    const auto* number = item.get<Scalar>();
    const int64_t value = number != nullptr && !number->is_float() ? number->ToInt64() : 0;
    if (value <= 0 || value % samples != 0) continue;
    item = Scalar(value / samples * size);
    return Argument(std::move(sizes));
  }
  return std::nullopt;
}

BatchGraph RepeatForBatch(const SampledCalls& whole, int64_t size, const Resources& resources) {
  BatchGraph batch{.bindings = whole.bindings};
  std::unordered_map<SymbolKey, Symbol> replacements;
  for (const auto& [symbol, values] : whole.columns) {
    Ints sizes = values.sizes();
    sizes.front() = size;
    const Symbol placeholder = MakePlaceholder(resources.memory, symbol.source->name, {values.dtype(), ToShape(sizes)});
    batch.placeholders.push_back(placeholder);
    batch.bindings.feeds.emplace(placeholder, Tensor(resources.memory, values.dtype(), std::move(sizes)));
    replacements.emplace(symbol, placeholder);
  }

  bool differs = false;
  const auto replaced = [&](const Symbol& symbol) {
    const auto found = replacements.find(symbol);
    differs = differs || found != replacements.end();
    return found != replacements.end() ? found->second : symbol;
  };
  for (const Source* call : whole.calls) {
    differs = false;
    std::vector<Argument> arguments;
    for (const Argument& argument : call->arguments) {
      const std::optional<Argument> shape =
          ShapeForBatch(call->op->parameters[arguments.size()], argument, whole.samples, size);
      differs = differs || shape;
      arguments.push_back(shape.value_or(argument).MapSymbols(replaced));
    }
    if (!differs) continue;
    int64_t index = 0;
    CallBound(*call->op, std::move(arguments), call->settings, resources).ForEachSymbol([&](const Symbol& result) {
      const SymbolKey original(call, index++);
      if (!whole.bindings.feeds.contains(original)) replacements.emplace(original, result);
    });
  }
  for (const Symbol& output : whole.outputs) batch.outputs.push_back(replaced(output));
  return batch;
}

std::optional<BatchGraph> ProveBatchGraph(const SampledCalls& whole, int64_t size, Engine& engine,
                                          const Resources& resources) {
  ThreadPool::Turn turn(engine.pool(), resources.cancellation, resources.share);
  const Cancellation pausing(TimePoint::max(), [&] {
    turn.Checkpoint();
    return false;
  });
  const Resources paced{resources.memory, pausing};
  const Context context{resources.memory, resources.cancellation, PickKernels("auto"), turn};
  SizeResolver resolver(context);

  BatchGraph batch = RepeatForBatch(whole, size, paced);
  Graph whole_graph(paced, &resolver);
  Graph batch_graph(paced, &resolver);
  const std::vector<Value> outputs = LowerOutputs(whole.outputs, whole.bindings, whole_graph);
  const std::optional<Ints> strides =
      SampleStrides({outputs, whole.samples}, {LowerOutputs(batch.outputs, batch.bindings, batch_graph), size});
  if (!strides) return std::nullopt;
  for (size_t i = 0; i < outputs.size(); ++i) batch.results.push_back({ToInts(outputs[i].shape()), (*strides)[i]});
  return batch;
}

}  // namespace

std::optional<BatchGraph> MakeBatchGraph(const SampledCalls& whole, int64_t size, Engine& engine,
                                         const Resources& resources) {
  const bool draws = std::ranges::any_of(whole.calls, &Source::draws);
  const bool is_sparse = std::ranges::any_of(whole.outputs, [](const Symbol& output) { return output.type().sparse; });
  if (draws || is_sparse || whole.columns.empty()) return std::nullopt;
  try {
    std::optional<BatchGraph> batch;
    Borrower::WithRoom(resources.memory, 0, [&] { batch = ProveBatchGraph(whole, size, engine, resources); });
    return batch;
  } catch (const Error& error) {
    // Either the ops do not take another size, or there is a mistake that evaluating them whole will report.
    if (error.code() != Code::kInvalidArgument && error.code() != Code::kFailedPrecondition) throw;
    return std::nullopt;
  }
}

}  // namespace tensord::core
