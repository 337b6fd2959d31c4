#include "core/runtime/executor.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <variant>

#include "core/kernels/matmul.h"
#include "core/runtime/band_runner.h"

namespace tensord::core {
namespace {

void Copy(const Context& context, const std::byte* from, std::byte* to, int64_t bytes) {
  context.ParallelFor(bytes, 1,
                      [&](int64_t begin, int64_t end) { std::memcpy(to + begin, from + begin, end - begin); });
}

// A sequence's elements at one of its indices, in a row.
Tensor SliceOf(const Context& context, const Tensor& sequence, int64_t index, int64_t steps) {
  Tensor slice(context.memory, sequence.dtype(), {sequence.count() / steps});
  Copy(context, sequence.data() + index * slice.bytes(), slice.mutable_data(), slice.bytes());
  return slice;
}

// Does one step's work.
class Worker {
 public:
  Worker(const Context& context, const Step& step, std::vector<Tensor>& slots)
      : context_(context), step_(step), slots_(slots), result_(slots[step.result]) {}

  void operator()(const Step::Empty& /*work*/) const {}

  void operator()(const Step::Map& work) const { RunProgram(context_, work.program, ProgramSources(), result_); }

  void operator()(const Step::Reduce& work) const {
    RunReduction(context_, work.reduction, work.program, ProgramSources(), result_);
  }

  void operator()(const Step::Product& work) const {
    MultiplyMatrices(context_, {input(work.a_input), work.a}, {input(work.b_input), work.b, work.b_long_lived}, result_,
                     {epilogue(), ProgramSources()});
  }

  void operator()(const Step::Kernel& work) const {
    std::vector<Tensor> inputs;
    inputs.reserve(work.input_sizes.size());
    for (const Ints& sizes : work.input_sizes) inputs.push_back(input(inputs.size()).Reshaped(sizes));
    Tensor unfinished = result_.Recycled(work.dtype, work.sizes);
    work.run({context_, inputs, work.attributes, unfinished, {epilogue(), ProgramSources()}});
  }

  void operator()(const Step::Banded& work) const { RunBands(context_, *work.bands, ProgramSources(), result_); }

  void operator()(const Step::Scan& work) const {
    std::vector<Tensor> operands;
    for (const int slot : step_.inputs) operands.push_back(slots_[slot]);
    for (const auto& [slot, dtype, sizes, output] : work.results) {
      if (output >= work.states) slots_[slot] = Tensor(context_.memory, dtype, sizes);
    }
    for (int64_t done = 0; done < work.steps; ++done) {
      context_.turn.Checkpoint();
      Advance(work, work.reversed ? work.steps - 1 - done : done, operands);
    }
    for (const auto& [slot, dtype, sizes, output] : work.results) {
      if (output >= work.states) continue;
      // A body may pass an operand through, and the plan must be free to overwrite each result.
      slots_[slot] = SliceOf(context_, operands[output], 0, 1).Reshaped(sizes);
    }
  }

 private:
  // Runs a scan's body for one index, and leaves the next states in `operands`.
  void Advance(const Step::Scan& work, int64_t index, std::vector<Tensor>& operands) const {
    for (size_t i = work.states; i < work.states + work.sequences; ++i) {
      operands[i] = SliceOf(context_, input(i), index, work.steps);
    }
    std::vector<Tensor> outputs = Execute(context_, *work.body, operands);
    for (const Step::Scan::Result& result : work.results) {
      if (result.output < work.states) continue;
      const Tensor& slice = outputs[result.output];
      Copy(context_, slice.data(), slots_[result.slot].mutable_data() + index * slice.bytes(), slice.bytes());
    }
    std::ranges::move(std::span(outputs).first(work.states), operands.begin());
  }

  const BlockProgram* epilogue() const { return step_.epilogue ? &*step_.epilogue : nullptr; }
  const Tensor& input(size_t position) const { return slots_[step_.inputs[position]]; }

  std::vector<const std::byte*> ProgramSources() const {
    std::vector<const std::byte*> sources(Step::kFirstInputSource + step_.inputs.size());
    sources[Step::kResultSource] = result_.data();
    for (size_t i = 0; i < step_.inputs.size(); ++i) sources[Step::kFirstInputSource + i] = input(i).data();
    return sources;
  }

  const Context& context_;
  const Step& step_;
  std::vector<Tensor>& slots_;
  Tensor& result_;
};

}  // namespace

std::vector<Tensor> Execute(const Context& context, const Plan& plan, std::span<const Tensor> inputs,
                            FunctionRef<void()> after_step) {
  std::vector<Tensor> slots(plan.slot_count);
  for (const auto& [slot, position] : plan.inputs) slots[slot] = inputs[position];
  for (const auto& [slot, constant] : plan.constants) slots[slot] = constant;

  for (const Step& step : plan.steps) {
    if (step.donor) {
      slots[step.result] = slots[*step.donor].Recycled(step.dtype, step.sizes);
    } else if (!std::holds_alternative<Step::Scan>(step.work)) {
      slots[step.result] = Tensor(context.memory, step.dtype, step.sizes);
    }
    std::visit(Worker(context, step, slots), step.work);
    for (const int slot : step.last_reads) slots[slot] = {};
    after_step();
  }

  std::vector<Tensor> results;
  results.reserve(plan.outputs.size());
  for (const auto& [slot, sizes] : plan.outputs) results.push_back(slots[slot].Reshaped(sizes));
  return results;
}

}  // namespace tensord::core
