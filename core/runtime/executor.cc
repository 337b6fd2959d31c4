#include "core/runtime/executor.h"

#include <utility>
#include <variant>

#include "core/kernels/matmul.h"
#include "core/runtime/band_runner.h"
#include "core/runtime/scan_runner.h"

namespace tensord::core {
namespace {

// One run of a plan. Borrows its inputs.
class Execution {
 public:
  Execution(const Context& context, const Plan& plan, std::span<const Tensor> inputs)
      : context_(context), computed_(plan.slot_count), slots_(plan.slot_count) {
    for (int slot = 0; slot < plan.slot_count; ++slot) slots_[slot] = &computed_[slot];
    for (const auto& [slot, position] : plan.inputs) slots_[slot] = &inputs[position];
    for (const auto& [slot, constant] : plan.constants) slots_[slot] = &constant;
  }

  const Tensor& operator[](int slot) const { return *slots_[slot]; }

  void Take(const Step& step) {
    for (const auto& [slot, dtype, sizes] : step.results) {
      computed_[slot] =
          step.donor ? computed_[*step.donor].Recycled(dtype, sizes) : Tensor(context_.memory, dtype, sizes);
    }
    const std::span results = std::span(computed_).subspan(step.result().slot, step.results.size());
    sources_.resize(Step::kFirstInputSource);
    sources_[Step::kResultSource] = results.front().data();
    for (const int slot : step.inputs) sources_.push_back(slots_[slot]->data());

    std::visit([&](const auto& work) { this->Do(step, work, results); }, step.work);
    for (const int slot : step.last_reads) computed_[slot] = {};
  }

 private:
  static void Do(const Step& /*step*/, const Step::Empty& /*work*/, std::span<Tensor> /*results*/) {}

  void Do(const Step& /*step*/, const Step::Map& work, std::span<Tensor> results) const {
    RunProgram(context_, work.program, sources_, results.front());
  }

  void Do(const Step& /*step*/, const Step::Reduce& work, std::span<Tensor> results) const {
    RunReduction(context_, work.reduction, work.program, sources_, results.front());
  }

  void Do(const Step& /*step*/, const Step::Banded& work, std::span<Tensor> results) const {
    RunBands(context_, *work.bands, sources_, results.front());
  }

  void Do(const Step& step, const Step::Product& work, std::span<Tensor> results) const {
    MultiplyMatrices(context_, {*slots_[step.inputs[work.a_input]], work.a},
                     {*slots_[step.inputs[work.b_input]], work.b, work.b_long_lived}, results.front(),
                     EpilogueOf(step));
  }

  void Do(const Step& step, const Step::Kernel& work, std::span<Tensor> results) const {
    std::vector<Tensor> inputs;
    inputs.reserve(work.input_sizes.size());
    for (const Ints& sizes : work.input_sizes) inputs.push_back(slots_[step.inputs[inputs.size()]]->Reshaped(sizes));
    Tensor unfinished = step.epilogue ? results.front().Recycled(work.dtype, work.sizes) : Tensor();
    work.run(
        {context_, inputs, work.attributes, step.epilogue ? std::span(&unfinished, 1) : results, EpilogueOf(step)});
  }

  void Do(const Step& step, const Step::Scan& work, std::span<Tensor> results) const {
    std::vector<Tensor> operands;
    operands.reserve(step.inputs.size());
    for (const int slot : step.inputs) operands.push_back(*slots_[slot]);
    RunScan(context_, work, operands, results);
  }

  Epilogue EpilogueOf(const Step& step) const { return {step.epilogue ? &*step.epilogue : nullptr, sources_}; }

  const Context& context_;
  std::vector<Tensor> computed_;
  std::vector<const Tensor*> slots_;
  std::vector<const std::byte*> sources_;  // Of the current step.
};

}  // namespace

std::vector<Tensor> Execute(const Context& context, const Plan& plan, std::span<const Tensor> inputs,
                            FunctionRef<void()> after_step) {
  Execution execution(context, plan, inputs);
  for (const Step& step : plan.steps) {
    execution.Take(step);
    after_step();
  }
  std::vector<Tensor> results;
  results.reserve(plan.outputs.size());
  for (const auto& [slot, sizes] : plan.outputs) results.push_back(execution[slot].Reshaped(sizes));
  return results;
}

}  // namespace tensord::core
