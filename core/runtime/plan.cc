#include "core/runtime/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <unordered_map>

#include "core/graph/algebra.h"
#include "core/graph/branch.h"
#include "core/graph/scan.h"
#include "core/graph/views.h"
#include "core/runtime/bands.h"
#include "core/runtime/fuse.h"
#include "core/runtime/lanes.h"
#include "core/runtime/plan_memory.h"
#include "core/runtime/simplify.h"
#include "core/runtime/steady_steps.h"
#include "core/runtime/step_builder.h"
#include "core/runtime/step_order.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerOperation = 512;

// Gives each stored operation a slot, and a step if it has to be computed. Borrows its arguments.
class Planner {
 public:
  Planner(const Dag& dag, const KernelSet& kernels, int threads, const Cancellation& cancellation)
      : dag_(dag),
        fusion_(dag, cancellation),
        kernels_(kernels),
        threads_(threads),
        cancellation_(cancellation),
        plan_{.bytes = std::ssize(dag.operations) * kBytesPerOperation},
        slots_(dag.operations.size()) {}

  Plan Finish() && {
    for (int operation = 0; operation < std::ssize(slots_); ++operation) {
      if (!fusion_.stored(operation) || KindOf(node(operation)) != Primitive::Kind::kProjection) continue;
      projections_[dag_.operations[operation].inputs[0]][node(operation).attributes[0]] = operation;
    }
    for (int operation = 0; operation < std::ssize(slots_); ++operation) {
      cancellation_.CheckAtTimes(operation);
      if (fusion_.ends_group(operation)) Add(operation);
      turns_.resize(plan_.steps.size(), fusion_.Head(operation));
    }
    SortSteps(plan_, turns_);
    for (const int output : dag_.outputs) plan_.outputs.push_back({SlotOf(output), ToInts(node(output).shape)});
    return std::move(plan_);
  }

 private:
  const Node& node(int operation) const { return *dag_.operations[operation].node; }
  int SlotOf(int operation) const { return slots_[fusion_.Holder(operation)]; }
  int NewSlot(int operation) { return slots_[operation] = plan_.slot_count++; }

  Step::Result NewResult(int operation) {
    return {NewSlot(operation), node(operation).dtype, ToInts(node(operation).shape)};
  }

  void Add(int operation) {
    using enum Primitive::Kind;
    switch (KindOf(node(operation))) {
      case kConstant:
        plan_.constants.emplace_back(NewSlot(operation), node(operation).value);
        break;
      case kInput:
        plan_.inputs.emplace_back(NewSlot(operation), node(operation).attributes[0]);
        if (IsLongLivedInput(node(operation))) plan_.long_lived_slots.push_back(slots_[operation]);
        break;
      case kProjection:  // The step of its input has filled its slot.
        break;
      case kLoop:
        plan_.steps.push_back(ScanStep(operation));
        break;
      case kBranch:
        plan_.steps.push_back(BranchStep(operation));
        break;
      case kView:
      case kElementwise:
      case kReduction:
      case kProduct:
      case kRowwise:
      case kKernel:
        plan_.steps.push_back(BuildStep(dag_, fusion_, slots_, kernels_, operation, AllResults(operation)));
        break;
    }
  }

  std::vector<Step::Result> AllResults(int operation) {
    std::vector<Step::Result> results;
    if (node(operation).results.empty()) {
      results.push_back(NewResult(operation));
      for (const int member : fusion_.Members(operation)) {
        if (member != operation && fusion_.stored(member)) results.push_back(NewResult(member));
      }
      return results;
    }
    for (const auto& [dtype, shape] : node(operation).results) {
      results.push_back({plan_.slot_count++, dtype, ToInts(shape)});
    }
    for (const auto& [result, projection] : projections_[operation]) slots_[projection] = results[result].slot;
    return results;
  }

  // It has only the results that are read.
  Step ScanStep(int operation) {
    const Loop loop = LoopOf(node(operation));
    Step step;
    Step::Scan work{nullptr, loop.steps.value(), loop.reversed, loop.states.size(), loop.sequences.size()};
    work.is_conditional = loop.is_conditional;
    std::vector<Value> outputs = loop.next_states;
    for (const auto& [result, projection] : projections_[operation]) {
      step.results.push_back(NewResult(projection));
      work.outputs.push_back(result < work.states ? result : outputs.size());
      if (result >= work.states) outputs.push_back(loop.collected[result - work.states]);
    }
    outputs = KnowingInvariants(operation, loop, std::move(outputs));
    if (std::optional<Lanes> lanes = DivideIntoLanes(loop, outputs, threads_, cancellation_)) {
      work.lanes = lanes->count;
      work.steps_at_once = lanes->steps_at_once;
      work.divided = std::move(lanes->divided);
      outputs = std::move(lanes->outputs);
    }
    work.body = CompileBody(outputs);
    step.inputs = InputSlots(operation);
    step.label = fmt::format("{}({}{})", LabelOf(node(operation)),
                             work.is_conditional ? "" : fmt::format("{} x ", work.steps), LabelOfBody(*work.body));
    step.work = std::move(work);
    return step;
  }

  // Some outputs of the loop's body, with its invariants as the plan knows them: equal ones as one, and numbers as
  // such.
  std::vector<Value> KnowingInvariants(int operation, const Loop& loop, std::vector<Value> outputs) const {
    const std::vector<int>& operands = dag_.operations[operation].inputs;
    std::vector<Value> leaves;
    for (const auto* bindings : {&loop.states, &loop.sequences}) {
      for (const Loop::Binding& binding : *bindings) leaves.push_back(binding.inner);
    }
    std::unordered_map<int, Value> known;
    bool knows_more = false;
    for (const auto& [outer, leaf] : loop.invariants) {
      const int operand = operands[leaves.size()];
      const Tensor& value = node(operand).value;
      const auto [entry, is_new] = known.try_emplace(operand, leaf);
      if (is_new && value && value.count() == 1) entry->second = Reshape(leaf.graph().Constant(value), leaf.shape());
      leaves.push_back(entry->second);
      knows_more = knows_more || &leaves.back().node() != &leaf.node();
    }
    return knows_more ? Inline(outputs, leaves) : outputs;
  }

  // It too has only the results that are read.
  Step BranchStep(int operation) {
    Step step;
    for (const auto& [result, projection] : projections_[operation]) step.results.push_back(NewResult(projection));
    Step::Branch work;
    std::vector<std::string> labels;
    for (const std::vector<Value>& results : AlternativesOf(node(operation))) {
      std::vector<Value> outputs;
      for (const auto& [result, projection] : projections_[operation]) outputs.push_back(results[result]);
      labels.push_back(LabelOfBody(*work.alternatives.emplace_back(CompileBody(outputs))));
    }
    step.inputs = InputSlots(operation);
    step.label = fmt::format("{}({})", LabelOf(node(operation)), fmt::join(labels, " or "));
    step.work = std::move(work);
    return step;
  }

  std::vector<int> InputSlots(int operation) const {
    std::vector<int> slots;
    for (const int input : dag_.operations[operation].inputs) slots.push_back(SlotOf(input));
    return slots;
  }

  std::shared_ptr<const Plan> CompileBody(std::span<const Value> outputs) {
    auto body = std::make_shared<const Plan>(
        Compile(InCheaperForms(outputs, kernels_, cancellation_), kernels_, threads_, cancellation_));
    plan_.bytes += body->bytes;
    for (const auto& [slot, constant] : body->constants) plan_.bytes += constant.bytes();
    return body;
  }

  static std::string LabelOfBody(const Plan& body) {
    std::vector<std::string_view> labels;
    for (const Step& step : body.steps) labels.emplace_back(step.label);
    return fmt::format("[{}]", fmt::join(labels, "; "));
  }

  const Dag& dag_;
  const Fusion fusion_;
  const KernelSet& kernels_;
  int threads_;
  const Cancellation& cancellation_;
  Plan plan_;
  std::vector<int> slots_;
  // For each step, where its main work stood in the graph. A product should not wait for the end of its epilogue,
  // which for a gradient is the optimizer's, since its factors would then stay in memory.
  std::vector<int> turns_;
  // For an operation with several results: the projection of each that is read, by the result's number.
  std::unordered_map<int, std::map<size_t, int>> projections_;
};

}  // namespace

Plan Compile(std::span<const Value> outputs, const KernelSet& kernels, int threads, const Cancellation& cancellation) {
  const Dag dag = Simplify(outputs, cancellation);
  Plan plan = Planner(dag, kernels, threads, cancellation).Finish();
  GatherBands(plan, cancellation);
  PlanMemory(plan);
  MarkSteadySteps(plan);
  return plan;
}

}  // namespace tensord::core
