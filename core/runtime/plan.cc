#include "core/runtime/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "core/graph/arithmetic.h"
#include "core/graph/matmul.h"
#include "core/graph/reduce.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/scan.h"
#include "core/runtime/bands.h"
#include "core/runtime/fuse.h"
#include "core/runtime/lanes.h"
#include "core/runtime/plan_memory.h"
#include "core/runtime/simplify.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerOperation = 512;

// Turns one group of a Fusion into a Step.
class StepBuilder {
 public:
  StepBuilder(const Dag& dag, const Fusion& fusion, const std::vector<int>& slots, const KernelSet& kernels, int root)
      : dag_(dag), fusion_(fusion), slots_(slots), kernels_(kernels), root_(root), members_(fusion.Members(root)) {}

  Step Build() && {
    const Node& root = node(root_);
    step_.result = slots_[root_];
    step_.dtype = root.dtype;
    step_.sizes = ToInts(root.shape);
    for (const int member : members_) step_.label += (step_.label.empty() ? "" : " ") + Label(node(member));

    const auto head = std::ranges::find_if(members_, [&](int member) { return node(member).primitive.takes_epilogue; });
    if (ElementCount(step_.sizes) == 0) {
      step_.work = Step::Empty{};
    } else if (head != members_.end()) {
      &node(*head).primitive == &kMatMul ? BuildProduct(*head) : BuildKernel(*head);
      if (*head != root_) BuildEpilogue();
    } else if (&root.primitive == &kReduce) {
      BuildReduce();
    } else if (root.primitive.kernel != nullptr) {
      BuildKernel(root_);
    } else {
      BuildMap();
    }
    return std::move(step_);
  }

  // For a scan, given those of its results that are stored.
  Step BuildScan(std::span<const int> results, int threads, const Cancellation& cancellation) && {
    const Loop loop = LoopOf(Value(node(root_)));
    Step::Scan work{nullptr, loop.steps.value(), loop.reversed, loop.states.size(), loop.sequences.size()};
    std::vector<Value> outputs = loop.next_states;
    for (const int operation : results) {
      const Node& result = node(operation);
      const bool is_history = &result.primitive == &kHistory;
      const size_t output = is_history ? outputs.size() : static_cast<size_t>(result.attributes[0]);
      if (is_history) outputs.push_back(CollectedBy(Value(result)));
      work.results.push_back({slots_[operation], result.dtype, ToInts(result.shape), output});
    }
    if (std::optional<Lanes> lanes = DivideIntoLanes(loop, outputs, threads, cancellation)) {
      work.lanes = lanes->count;
      work.steps_at_once = lanes->steps_at_once;
      work.divided = std::move(lanes->divided);
      outputs = std::move(lanes->outputs);
    }
    work.body = std::make_shared<const Plan>(Compile(outputs, kernels_, threads, cancellation));

    for (const int input : inputs(root_)) step_.inputs.push_back(slots_[fusion_.Holder(input)]);
    step_.result = work.results.front().slot;
    step_.dtype = work.results.front().dtype;
    step_.sizes = work.results.front().sizes;
    std::vector<std::string_view> labels;
    for (const Step& step : work.body->steps) labels.emplace_back(step.label);
    step_.label = fmt::format("scan({} x [{}])", work.steps, fmt::join(labels, "; "));
    step_.work = std::move(work);
    return std::move(step_);
  }

 private:
  const Node& node(int operation) const { return *dag_.operations[operation].node; }
  const std::vector<int>& inputs(int operation) const { return dag_.operations[operation].inputs; }

  static std::string Label(const Node& node) {
    if (&node.primitive == &kReduce) {
      return fmt::format("reduce({})", FunctionOf(static_cast<ScalarOp>(node.attributes[0])).name);
    }
    return node.primitive.elementwise != nullptr ? ElementwiseName(node) : std::string(node.primitive.name);
  }

  // The position among the step's inputs of a stored operation.
  int InputFor(int operation) {
    const auto found = std::ranges::find(step_.inputs, slots_[operation]);
    if (found != step_.inputs.end()) return static_cast<int>(found - step_.inputs.begin());
    step_.inputs.push_back(slots_[operation]);
    return static_cast<int>(step_.inputs.size()) - 1;
  }

  int Load(const Fusion::Placement& place) {
    (place.whole ? read_in_order_ : read_out_of_order_).push_back(place.base);
    return program_.Load(Step::kFirstInputSource + InputFor(place.base), node(place.base).dtype, place.layout);
  }

  // The program's value for an operand, which a member has computed or else is loaded.
  int ValueOf(int operand) {
    const int holder = fusion_.Holder(operand);
    if (const auto found = values_.find(holder); found != values_.end()) return found->second;
    return values_[holder] = Load(fusion_.placement(operand));
  }

  void AddMembers() {
    for (const int member : members_) {
      const Node& computed = node(member);
      if (computed.primitive.view != nullptr) {
        values_[member] = Load(fusion_.placement(member));
      } else if (computed.primitive.takes_epilogue) {
        values_[member] = program_.Load(Step::kResultSource, computed.dtype, fusion_.placement(member).layout);
      } else if (computed.primitive.elementwise != nullptr) {
        std::vector<int> operands;
        for (const int input : inputs(member)) operands.push_back(ValueOf(input));
        values_[member] = Apply(computed, operands);
      }
    }
  }

  int Apply(const Node& computed, std::span<const int> operands) {
    if (const std::optional<ScalarOp> op = ScalarOpOf(computed)) {
      if (const ChainKernel chain = kernels_.chain(*op, computed.dtype)) {
        return program_.Apply(chain, *op, computed.dtype, operands);
      }
    }
    return program_.Apply(computed.primitive.elementwise(computed, kernels_), computed.dtype, operands);
  }

  BlockProgram FinishProgram() {
    program_.Finish();
    return std::move(program_);
  }

  void BuildMap() {
    AddMembers();
    step_.work = Step::Map{FinishProgram()};
    for (const int base : read_in_order_) {
      if (SizeOf(node(base).dtype) == SizeOf(step_.dtype) && std::ranges::count(read_out_of_order_, base) == 0) {
        step_.overwritable.push_back(slots_[base]);
      }
    }
  }

  void BuildReduce() {
    AddMembers();
    ValueOf(inputs(root_)[0]);
    step_.work =
        Step::Reduce{FinishProgram(), ReductionOf(node(root_).attributes, ToInts(node(root_).inputs[0].shape()))};
  }

  void BuildProduct(int product) {
    const Fusion::Placement a = fusion_.FactorPlacement(inputs(product)[0]);
    const Fusion::Placement b = fusion_.FactorPlacement(inputs(product)[1]);
    step_.work = Step::Product{InputFor(a.base), InputFor(b.base), a.layout, b.layout, IsLongLivedInput(node(b.base))};
  }

  void BuildKernel(int operation) {
    const Node& computed = node(operation);
    Step::Kernel work{computed.primitive.kernel, computed.attributes, {}, computed.dtype, ToInts(computed.shape)};
    for (const int input : inputs(operation)) {
      step_.inputs.push_back(slots_[fusion_.Holder(input)]);
      work.input_sizes.push_back(ToInts(node(input).shape));
    }
    step_.work = std::move(work);
  }

  void BuildEpilogue() {
    AddMembers();
    step_.epilogue = FinishProgram();
  }

  const Dag& dag_;
  const Fusion& fusion_;
  const std::vector<int>& slots_;
  const KernelSet& kernels_;
  int root_;
  std::vector<int> members_;
  Step step_{};
  BlockProgram program_;
  std::unordered_map<int, int> values_;
  std::vector<int> read_in_order_;
  std::vector<int> read_out_of_order_;
};

}  // namespace

Plan Compile(std::span<const Value> outputs, const KernelSet& kernels, int threads, const Cancellation& cancellation) {
  const Dag dag = Simplify(outputs, cancellation);
  const Fusion fusion(dag, cancellation);

  Plan plan{.bytes = std::ssize(dag.operations) * kBytesPerOperation};
  std::vector<int> slots(dag.operations.size());
  std::unordered_map<int, std::vector<int>> results_by_scan;
  for (int operation = 0; operation < std::ssize(slots); ++operation) {
    if (!fusion.stored(operation)) continue;
    slots[operation] = plan.slot_count++;
    const auto& [node, inputs] = dag.operations[operation];
    if (IsScanResult(*node) && !node->value) results_by_scan[inputs[0]].push_back(operation);
  }

  for (int operation = 0; operation < std::ssize(slots); ++operation) {
    cancellation.CheckAtTimes(operation);
    if (!fusion.stored(operation)) continue;
    const Node& node = *dag.operations[operation].node;
    const int slot = slots[operation];
    if (node.value) {
      plan.constants.emplace_back(slot, node.value);
    } else if (&node.primitive == &kInputLeaf) {
      plan.inputs.emplace_back(slot, node.attributes[0]);
    } else if (&node.primitive == &kScan) {
      plan.steps.push_back(StepBuilder(dag, fusion, slots, kernels, operation)
                               .BuildScan(results_by_scan[operation], threads, cancellation));
      plan.bytes += std::get<Step::Scan>(plan.steps.back().work).body->bytes;
    } else if (!IsScanResult(node)) {
      plan.steps.push_back(StepBuilder(dag, fusion, slots, kernels, operation).Build());
    }
  }
  for (const int output : dag.outputs) {
    plan.outputs.push_back({slots[fusion.Holder(output)], ToInts(dag.operations[output].node->shape)});
  }
  GatherBands(plan, cancellation);
  PlanMemory(plan);
  return plan;
}

}  // namespace tensord::core
