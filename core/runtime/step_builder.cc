#include "core/runtime/step_builder.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>
#include <utility>

#include "core/graph/reduce.h"
#include "core/graph/scalar_functions.h"
#include "core/kernels/transposition.h"

namespace tensord::core {
namespace {

class StepBuilder {
 public:
  StepBuilder(const Dag& dag, const Fusion& fusion, std::span<const int> slots, const KernelSet& kernels, int root)
      : dag_(dag), fusion_(fusion), slots_(slots), kernels_(kernels), root_(root), members_(fusion.Members(root)) {}

  Step Build(std::vector<Step::Result> results) && {
    step_.results = std::move(results);
    for (const int member : members_) step_.label += (step_.label.empty() ? "" : " ") + LabelOf(node(member));

    const int main = fusion_.Head(root_);
    if (ElementCount(node(root_).shape) == 0) {
      step_.work = Step::Empty{};
    } else {
      BuildWork(main);
      if (main != root_) BuildEpilogue();
    }
    return std::move(step_);
  }

 private:
  using Kind = Primitive::Kind;

  const Node& node(int operation) const { return *dag_.operations[operation].node; }
  const std::vector<int>& inputs(int operation) const { return dag_.operations[operation].inputs; }

  void BuildWork(int main) {
    switch (KindOf(node(main))) {
      case Kind::kView:
      case Kind::kElementwise:
        return BuildMap();
      case Kind::kReduction:
        return BuildReduce();
      case Kind::kProduct:
        return BuildProduct(main);
      case Kind::kRowwise:
      case Kind::kKernel:
        return BuildKernel(main);
      case Kind::kInput:
      case Kind::kConstant:
      case Kind::kLoop:
      case Kind::kBranch:
      case Kind::kProjection:
        break;
    }
    std::abort();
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
    return values_[holder] = Load(fusion_.OperandPlacement(operand));
  }

  void AddMembers() {
    for (const int member : members_) {
      const Node& computed = node(member);
      if (KindOf(computed) == Kind::kView) {
        values_[member] = Load(fusion_.placement(member));
      } else if (computed.primitive.takes_epilogue) {
        values_[member] = program_.Load(Step::kResultSource, computed.dtype, fusion_.placement(member).layout);
      } else if (KindOf(computed) == Kind::kElementwise) {
        std::vector<int> operands;
        for (const int input : inputs(member)) operands.push_back(ValueOf(input));
        values_[member] =
            ScalarOpOf(computed) == ScalarOp::kSelect ? Select(member, operands) : Apply(computed, operands);
      }
    }
    auto source = static_cast<int>(Step::kFirstInputSource + step_.inputs.size());
    for (const int member : members_) {
      if (member != root_ && fusion_.stored(member)) program_.Store(values_[member], source++);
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

  // It does its own comparing if it can, since bools are slow to pack and unpack.
  int Select(int member, std::vector<int> operands) {
    const Node& computed = node(member);
    const int condition = fusion_.Holder(inputs(member).front());
    const std::optional<ScalarOp> comparison = ScalarOpOf(node(condition));
    if (comparison && std::ranges::count(members_, condition) > 0) {
      const DType compared = node(condition).inputs[0].dtype();
      const bool fits = SizeOf(compared) == SizeOf(computed.dtype);
      if (const MapKernel choose = fits ? kernels_.choose(*comparison, compared) : nullptr) {
        operands = {ValueOf(inputs(condition)[0]), ValueOf(inputs(condition)[1]), operands[1], operands[2]};
        return program_.Apply(choose, computed.dtype, operands);
      }
    }
    return Apply(computed, operands);
  }

  BlockProgram FinishProgram() {
    program_.Finish();
    return std::move(program_);
  }

  void BuildMap() {
    if (const Fusion::Placement& place = fusion_.placement(root_);
        IsLargeTransposition(place.layout, node(root_).dtype)) {
      InputFor(place.base);
      step_.work = Step::Transposition{place.layout};
      return;
    }
    AddMembers();
    step_.work = Step::Map{FinishProgram()};
    for (const int base : read_in_order_) {
      if (SizeOf(node(base).dtype) == SizeOf(step_.result().dtype) &&
          std::ranges::count(read_out_of_order_, base) == 0) {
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
    const Fusion::Placement a = fusion_.InputPlacement(product, 0);
    const Fusion::Placement b = fusion_.InputPlacement(product, 1);
    step_.work = Step::Product{InputFor(a.base), InputFor(b.base), a.layout, b.layout, IsLongLivedInput(node(b.base))};
  }

  void BuildKernel(int operation) {
    const Node& computed = node(operation);
    Step::Kernel work{computed.primitive.kernel, computed.attributes, {}, computed.dtype, ToInts(computed.shape)};
    if (KindOf(computed) == Kind::kRowwise) work.rows = kernels_.*computed.primitive.rows;
    for (size_t i = 0; i < computed.inputs.size(); ++i) {
      Fusion::Placement place = fusion_.InputPlacement(operation, i);
      step_.inputs.push_back(slots_[place.base]);
      work.layouts.push_back(std::move(place.layout));
    }
    work.reads_in_place = computed.primitive.reads_in_place != nullptr;
    if (computed.primitive.changes != nullptr && std::ranges::count(step_.inputs, step_.inputs.front()) == 1) {
      step_.overwritable.push_back(step_.inputs.front());
      const Node& updated = node(fusion_.Holder(inputs(operation).front()));
      if (IsLongLivedInput(updated) && updated.origin != Origin::kBody) work.changes = computed.primitive.changes;
    }
    step_.work = std::move(work);
  }

  void BuildEpilogue() {
    AddMembers();
    step_.epilogue = FinishProgram();
  }

  const Dag& dag_;
  const Fusion& fusion_;
  std::span<const int> slots_;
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

Step BuildStep(const Dag& dag, const Fusion& fusion, std::span<const int> slots, const KernelSet& kernels, int root,
               std::vector<Step::Result> results) {
  return StepBuilder(dag, fusion, slots, kernels, root).Build(std::move(results));
}

}  // namespace tensord::core
