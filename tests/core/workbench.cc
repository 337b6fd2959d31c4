#include "tests/core/workbench.h"

#include <cstring>

#include "core/graph/primitive.h"
#include "core/graph/scan.h"
#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/session/scope.h"

namespace tensord::core {
namespace {

class UnfusedEvaluator : public Resolver {
 public:
  UnfusedEvaluator(const Context& context, std::vector<Tensor> inputs)
      : context_(context), inputs_(std::move(inputs)) {}

  Tensor Resolve(Value value) override {
    const Node& node = value.node();
    if (node.value) return node.value;
    if (KindOf(node) == Primitive::Kind::kInput) return inputs_[node.attributes[0]];
    if (!results_.contains(&node)) results_[&node] = Compute(node);
    return results_[&node];
  }

 private:
  Tensor Compute(const Node& node) {
    Tensor result(context_.memory, node.dtype, ToInts(node.shape));
    if (result.count() == 0) return result;
    if (KindOf(node) == Primitive::Kind::kProjection) return RunScanFor(Value(node), std::move(result));
    std::vector<Tensor> inputs;
    std::vector<const void*> pointers;
    for (const Value input : node.inputs) pointers.push_back(inputs.emplace_back(Resolve(input)).data());

    if (KindOf(node) == Primitive::Kind::kView) {
      const Layout layout = *node.primitive.view(node, Layout::RowMajor(inputs[0].sizes()));
      const int64_t size = SizeOf(node.dtype);
      for (int64_t i = 0; i < result.count(); ++i) {
        std::memcpy(result.mutable_data() + i * size, inputs[0].data() + layout.OffsetOf(i) * size, size);
      }
    } else if (KindOf(node) == Primitive::Kind::kElementwise) {
      node.primitive.elementwise(node, context_.kernels)(pointers.data(), result.mutable_data(), result.count());
    } else {
      node.primitive.kernel({context_, inputs, node.attributes, {&result, 1}, {}});
    }
    return result;
  }

  // Runs the whole loop for this one result.
  Tensor RunScanFor(Value wanted, Tensor history) {
    const Loop loop = LoopOf(wanted.input(0).node());
    const size_t result = wanted.attributes()[0];
    const bool is_history = result >= loop.states.size();
    std::vector<Tensor> operands;
    for (const Value input : wanted.input(0).node().inputs) operands.push_back(Resolve(input));
    for (int64_t done = 0; done < loop.steps; ++done) {
      const int64_t index = loop.reversed ? loop.steps.value() - 1 - done : done;
      for (const auto& [sequence, leaf] : loop.sequences) {
        Tensor& slice = operands[leaf.attributes()[0]] = Tensor(context_.memory, leaf.dtype(), ToInts(leaf.shape()));
        std::memcpy(slice.mutable_data(), Resolve(sequence).data() + index * slice.bytes(), slice.bytes());
      }
      UnfusedEvaluator body(context_, operands);
      for (size_t i = 0; i < loop.states.size(); ++i) operands[i] = body.Resolve(loop.next_states[i]);
      if (!is_history) continue;
      const Tensor slice = body.Resolve(loop.collected[result - loop.states.size()]);
      std::memcpy(history.mutable_data() + index * slice.bytes(), slice.data(), slice.bytes());
    }
    return is_history ? history : operands[result];
  }

  const Context& context_;
  std::vector<Tensor> inputs_;
  std::map<const Node*, Tensor> results_;
};

}  // namespace

Workbench::Workbench(const EngineOptions& options, int64_t memory_limit)
    : memory_(memory_limit),
      kernels_(PickKernels(options.kernels)),
      engine_(memory_, options),
      editor_({}, {memory_, never_}) {}

Tensor Workbench::Make(DType dtype, const Ints& sizes, const std::vector<double>& elements) {
  Tensor tensor(memory_, dtype, sizes);
  for (int64_t i = 0; i < tensor.count(); ++i) {
    Scalar(elements.at(i)).Store(dtype, tensor.mutable_data() + i * SizeOf(dtype));
  }
  return tensor;
}

Tensor Workbench::Random(std::mt19937& random, DType dtype, const Ints& sizes, double low, double high) {
  std::vector<double> elements(ElementCount(sizes));
  for (double& element : elements) element = low + (high - low) * static_cast<double>(random()) / 0x1p32;
  return Make(dtype, sizes, elements);
}

void Workbench::Set(const std::string& name, AnyTensor value) {
  if (editor_.state().names.Find(name) != nullptr) editor_.Release(name);
  editor_.CreateVariable(name, std::move(value), true);
}

std::vector<AnyTensor> Workbench::EvalAll(const std::string& text, const Cancellation& cancellation) {
  Scope scope(editor_.state(), engine_, {memory_, cancellation});
  return scope.Evaluate(scope.Tensors(scope.Parse(text)));
}

Tensor Workbench::Eval(const std::string& text) { return std::get<Tensor>(EvalAll(text).at(0)); }

std::vector<double> Workbench::Doubles(const std::string& text) { return ToDoubles(Eval(text)); }

TensorType Workbench::Infer(const std::string& text) {
  Scope scope(editor_.state(), engine_, {memory_, never_});
  return scope.Tensors(scope.Parse(text)).at(0).type();
}

Explanation Workbench::Explain(const std::string& text) {
  Scope scope(editor_.state(), engine_, {memory_, never_});
  return scope.Explain(scope.Tensors(scope.Parse(text)));
}

std::vector<Tensor> Workbench::EvalUnfused(const std::string& text) {
  Scope scope(editor_.state(), engine_, {memory_, never_});
  const std::vector<Symbol> outputs = scope.Tensors(scope.Parse(text));
  const Bindings bindings{
      .variable = [&](const Source& variable) -> const AnyTensor& { return editor_.state().ValueOf(variable); }};
  const Trace trace(outputs, bindings, scope.resources());

  ThreadPool pool(1);
  ThreadPool::Turn turn(pool, never_);
  const Context context{memory_, never_, kernels_, turn};
  UnfusedEvaluator evaluator(context, trace.inputs());
  Graph graph(scope.resources(), &evaluator);
  const std::vector<AnyValue> values = trace.Lower(graph);
  std::vector<Tensor> results;
  results.reserve(outputs.size());
  for (const Symbol& output : outputs) results.push_back(evaluator.Resolve(ToDense(values[trace.NumberOf(output)])));
  return results;
}

std::vector<double> ToDoubles(const Tensor& tensor) {
  std::vector<double> elements(tensor.count());
  for (int64_t i = 0; i < tensor.count(); ++i) elements[i] = tensor.at(i).ToDouble();
  return elements;
}

}  // namespace tensord::core
