#include "core/runtime/compiled_trace.h"

#include <utility>

#include "core/runtime/executor.h"

namespace tensord::core {
namespace {

class EagerResolver : public Resolver {
 public:
  EagerResolver(const Context& context, const Trace& trace) : context_(context), trace_(trace) {}

  Tensor Resolve(Value value) override {
    const Plan plan = Compile({&value, 1}, context_.kernels, context_.turn.threads(), context_.cancellation);
    read_inputs_ = read_inputs_ || !plan.inputs.empty();
    return Execute(context_, plan, trace_.inputs()).front();
  }

  bool read_inputs() const { return read_inputs_; }

 private:
  const Context& context_;
  const Trace& trace_;
  bool read_inputs_ = false;
};

}  // namespace

CompiledTrace::CompiledTrace(const Context& context, const Trace& trace, FunctionRef<void(const AnyValue&)> inspect) {
  EagerResolver resolver(context, trace);
  // The passes know nothing of turns, but they do check for cancellation.
  const Cancellation pausing(TimePoint::max(), [&] {
    context.turn.Checkpoint();
    return false;
  });
  Graph graph({context.memory, pausing}, &resolver);
  const std::vector<AnyValue> values = trace.Lower(graph);
  for (const AnyValue& value : values) inspect(value);
  std::vector<Value> results;
  for (const Symbol& symbol : trace.outputs()) {
    const AnyValue& output = values[trace.NumberOf(symbol)];
    if (const auto* sparse = std::get_if<SparseValue>(&output)) {
      results.insert(results.end(), {sparse->positions, sparse->values});
      sparse_sizes.emplace_back(ToInts(sparse->shape));
    } else {
      results.push_back(std::get<Value>(output));
      sparse_sizes.emplace_back();
    }
  }
  plan = Compile(results, context.kernels, context.turn.threads(), pausing);
  reusable = !resolver.read_inputs();
  charge = Charge(context.memory, plan.bytes + std::ssize(trace.key()));
}

std::vector<AnyTensor> CompiledTrace::Outputs(std::vector<Tensor> results) const {
  std::vector<AnyTensor> outputs;
  outputs.reserve(sparse_sizes.size());
  auto next = std::make_move_iterator(results.begin());
  for (const std::optional<Ints>& sizes : sparse_sizes) {
    outputs.push_back(sizes ? AnyTensor(SparseTensor{*sizes, *next++, *next++}) : AnyTensor(*next++));
  }
  return outputs;
}

int64_t CompiledTrace::bytes() const {
  int64_t total = charge.bytes();
  for (const auto& [slot, constant] : plan.constants) total += constant.bytes();
  return total;
}

}  // namespace tensord::core
