#include "core/runtime/executor.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "core/kernels/indexing.h"
#include "core/kernels/matmul.h"
#include "core/kernels/transposition.h"
#include "core/runtime/band_runner.h"
#include "core/runtime/plan_memory.h"
#include "core/runtime/scan_runner.h"
#include "core/runtime/steady_steps.h"

namespace tensord::core {
namespace {

// One run of a plan. It borrows its inputs, but for those that it is given.
class Execution {
 public:
  Execution(const Context& context, const Plan& plan, std::span<const Tensor> inputs)
      : context_(context), own_(plan.slot_count), slots_(plan.slot_count) {
    for (int slot = 0; slot < plan.slot_count; ++slot) slots_[slot] = &own_[slot];
    for (const auto& [slot, position] : plan.inputs) slots_[slot] = &inputs[position];
    for (const auto& [slot, constant] : plan.constants) slots_[slot] = &constant;
  }

  const Tensor& operator[](int slot) const { return *slots_[slot]; }
  bool Owns(int slot) const { return static_cast<bool>(own_[slot]); }

  void Give(int slot, Tensor tensor) {
    own_[slot] = std::move(tensor);
    slots_[slot] = &own_[slot];
  }

  // Takes the steps, but for steady ones whose results are known from earlier runs.
  void Run(const Plan& plan, std::span<const Tensor> inputs, FunctionRef<void()> after_step) {
    const SteadyResults& steady = steady_.emplace(context_.memory, plan.steady, inputs);
    to_keep_.resize(steady.wanted() ? plan.steady.slots.size() : 0);
    for (size_t i = 0; const Tensor& known : steady.known()) Lend(plan.steady.slots[i++], known);

    size_t kept = 0;
    for (const Step& step : plan.steps) {
      step.is_steady && !steady.known().empty() ? Skip(step) : Take(step);
      for (const Step::Result& result : step.results) {
        if (kept == to_keep_.size() || result.slot != plan.steady.slots[kept]) continue;
        Lend(result.slot, to_keep_[kept++] = *slots_[result.slot]);
      }
      after_step();
    }
    if (steady.wanted()) steady.Keep(to_keep_);
  }

 private:
  // Borrows `tensor`, which no step will then overwrite.
  void Lend(int slot, const Tensor& tensor) {
    own_[slot] = {};
    slots_[slot] = &tensor;
  }

  void Take(const Step& step) {
    std::visit([&](const auto& work) { this->Fill(step, work); }, step.work);
    Skip(step);
  }

  void Skip(const Step& step) {
    for (const int slot : step.last_reads) own_[slot] = {};
  }

  template <class Work>
  void Fill(const Step& step, const Work& work) {
    const std::span results = std::span(own_).subspan(step.result().slot, step.results.size());
    sources_.resize(Step::kFirstInputSource);
    for (const int slot : step.inputs) sources_.push_back(slots_[slot]->data());
    results.front() = FirstResult(step);
    sources_[Step::kResultSource] = results.front().data();
    for (size_t i = 1; i < results.size(); ++i) {
      results[i] = Tensor(context_.memory, step.results[i].dtype, step.results[i].sizes);
      sources_.push_back(results[i].data());
    }

    Do(step, work, results);
  }

  Tensor FirstResult(const Step& step) const {
    const auto& [slot, dtype, sizes] = step.result();
    return step.donor && Owns(*step.donor) ? own_[*step.donor].Recycled(dtype, sizes)
                                           : Tensor(context_.memory, dtype, sizes);
  }

  // A small update of a large variable runs in place, on a revision of it.
  void Fill(const Step& step, const Step::Kernel& work) {
    if (work.changes != nullptr) {
      std::vector<Tensor> inputs = InputsOf(step, work);
      if (std::optional<Extents> changes = work.changes(inputs, work.attributes)) {
        Tensor& result = own_[step.result().slot] = ReviseTensor(context_, inputs.front(), *std::move(changes));
        inputs.front() = result;
        return work.run({context_, inputs, work.attributes, {&result, 1}, {}});
      }
    }
    Fill<Step::Kernel>(step, work);
  }

  std::vector<Tensor> InputsOf(const Step& step, const Step::Kernel& work) const {
    std::vector<Tensor> inputs;
    inputs.reserve(work.layouts.size());
    for (const Layout& layout : work.layouts) {
      const Tensor& storage = *slots_[step.inputs[inputs.size()]];
      inputs.push_back(work.reads_in_place ? storage : storage.Reshaped(layout.sizes));
    }
    return inputs;
  }

  // Work with a body makes its own results, out of its operands where it can.
  void Fill(const Step& step, const Step::Scan& work) {
    Keep(step, RunScan(context_, work, HandOver(step), step.results));
  }

  void Fill(const Step& step, const Step::Branch& work) {
    const int64_t index = slots_[step.inputs.back()]->elements<int64_t>().front();
    Operands outputs = HandOver(step).Run(context_, *work.alternatives[index], step.inputs.size());
    std::vector<Tensor> results;
    while (results.size() < step.results.size()) results.push_back(outputs.Release(context_, results.size()));
    Keep(step, results);
  }

  Operands HandOver(const Step& step) {
    Operands operands;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const int slot = step.inputs[i];
      const bool own = Owns(slot) && HandsOver(step, i);
      operands.Add(own ? std::exchange(own_[slot], {}) : *slots_[slot], own);
    }
    return operands;
  }

  // Each result must be own.
  void Keep(const Step& step, std::span<const Tensor> results) {
    for (size_t i = 0; i < results.size(); ++i) own_[step.results[i].slot] = results[i].Reshaped(step.results[i].sizes);
  }

  static void Do(const Step& /*step*/, const Step::Empty& /*work*/, std::span<Tensor> /*results*/) {}

  void Do(const Step& /*step*/, const Step::Map& work, std::span<Tensor> results) const {
    RunProgram(context_, work.program, sources_, results.front());
  }

  void Do(const Step& step, const Step::Transposition& work, std::span<Tensor> results) const {
    ReadTransposed(context_, *slots_[step.inputs.front()], work.layout, results.front());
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
    const std::vector<Tensor> inputs = InputsOf(step, work);

    Tensor unfinished = step.epilogue ? results.front().Recycled(work.dtype, work.sizes) : Tensor();
    work.run({context_, inputs, work.attributes, step.epilogue ? std::span(&unfinished, 1) : results, EpilogueOf(step),
              work.layouts});
  }

  Epilogue EpilogueOf(const Step& step) const { return {step.epilogue ? &*step.epilogue : nullptr, sources_}; }

  const Context& context_;
  std::vector<Tensor> own_;  // No two share a buffer once a step is over.
  std::vector<const Tensor*> slots_;
  std::vector<const std::byte*> sources_;  // Of the current step.
  std::optional<SteadyResults> steady_;    // Slots borrow from this and the next.
  std::vector<Tensor> to_keep_;
};

}  // namespace

std::vector<Tensor> Execute(const Context& context, const Plan& plan, std::span<const Tensor> inputs,
                            FunctionRef<void()> after_step) {
  Execution execution(context, plan, inputs);
  execution.Run(plan, inputs, after_step);
  std::vector<Tensor> results;
  results.reserve(plan.outputs.size());
  for (const auto& [slot, sizes] : plan.outputs) results.push_back(execution[slot].Reshaped(sizes));
  return results;
}

void Operands::Add(Tensor tensor, bool own) {
  tensors_.push_back(std::move(tensor));
  own_.push_back(own);
}

void Operands::Set(size_t index, Tensor tensor, bool own) {
  tensors_[index] = std::move(tensor);
  own_[index] = own;
}

Operands Operands::Run(const Context& context, const Plan& body, size_t lent) {
  Execution execution(context, body, tensors_);
  for (const auto& [slot, position] : body.inputs) {
    if (std::cmp_less(position, lent) && own_[position]) execution.Give(slot, std::exchange(tensors_[position], {}));
  }
  execution.Run(body, tensors_, [] {});

  std::vector<int> uses(body.slot_count);
  for (const Plan::Output& output : body.outputs) ++uses[output.slot];
  Operands outputs;
  for (const auto& [slot, sizes] : body.outputs) {
    outputs.Add(execution[slot].Reshaped(sizes), execution.Owns(slot) && uses[slot] == 1);
  }
  return outputs;
}

void Operands::Advance(const Context& context, const Plan& body, size_t states,
                       FunctionRef<void(std::span<const Tensor>)> read) {
  Operands outputs = Run(context, body, states);
  read(outputs.tensors_);
  for (size_t i = 0; i < states; ++i) Set(i, std::move(outputs.tensors_[i]), outputs.own_[i]);
}

Tensor Operands::Release(const Context& context, size_t index) {
  Tensor tensor = std::exchange(tensors_[index], {});
  if (own_[index]) return tensor;
  Tensor copy(context.memory, tensor.dtype(), tensor.sizes());
  CopyUnlessSame(context, tensor, copy);
  return copy;
}

}  // namespace tensord::core
