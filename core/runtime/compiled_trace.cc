#include "core/runtime/compiled_trace.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/graph/algebra.h"
#include "core/graph/assumption.h"
#include "core/runtime/executor.h"

namespace tensord::core {
namespace {

// Nothing if it cannot be computed, which need not be a mistake: it may stand in a branch that is not taken.
std::optional<bool> TruthOf(const Context& context, const Plan& assumption, const Trace& trace) {
  try {
    return Execute(context, assumption, trace.inputs()).front().elements<bool>().front();
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    return std::nullopt;
  }
}

class EagerResolver : public Resolver {
 public:
  EagerResolver(const Context& context, const Trace& trace, std::vector<Plan>& assumptions)
      : context_(context), trace_(trace), assumptions_(assumptions) {}

  Tensor Resolve(Value value) override {
    Plan plan = Compile({&value, 1}, context_.kernels, context_.turn.threads(), context_.cancellation);
    if (!IsAssumption(value)) {
      Tensor result = Execute(context_, plan, trace_.inputs()).front();
      read_inputs_ = read_inputs_ || !plan.inputs.empty();
      return result;
    }
    const std::optional<bool> truth = TruthOf(context_, plan, trace_);
    if (truth.value_or(false)) {
      assumptions_.push_back(std::move(plan));
    } else if (!plan.inputs.empty()) {
      read_inputs_ = true;
    }
    // One that fails is granted for this call, whose plan then fails in the same way if it gets that far.
    return Tensor::FromScalar(context_.memory, DType::kBool, Scalar(truth.value_or(true)))
        .Reshaped(ToInts(value.shape()));
  }

  bool read_inputs() const { return read_inputs_; }

 private:
  const Context& context_;
  const Trace& trace_;
  std::vector<Plan>& assumptions_;
  bool read_inputs_ = false;
};

}  // namespace

CompiledTrace::CompiledTrace(const Context& context, const Trace& trace, FunctionRef<void(const AnyValue&)> inspect) {
  EagerResolver resolver(context, trace, assumptions);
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
  plan = Compile(InCheaperForms(results, context.kernels, pausing), context.kernels, context.turn.threads(), pausing);
  reusable = !resolver.read_inputs();
  charge = Charge(context.memory, plan.bytes + std::ssize(trace.key()));
  for (const Plan& assumption : assumptions) charge.Grow(assumption.bytes);
}

bool CompiledTrace::Serves(const Context& context, const Trace& trace) const {
  return std::ranges::all_of(
      assumptions, [&](const Plan& assumption) { return TruthOf(context, assumption, trace).value_or(false); });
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
