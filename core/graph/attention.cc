#include "core/graph/attention.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/body.h"
#include "core/graph/gradients.h"
#include "core/graph/matmul.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/surrogate.h"
#include "core/graph/views.h"
#include "core/kernels/attention/attention.h"
#include "core/kernels/matmul.h"

namespace tensord::core {
namespace {

// Any bias, the masks and the bounds follow these. The gradient's primitive then has three more.
enum AttentionInput : uint8_t { kQueries, kKeys, kValues, kScale, kCap, kHidden, kFirstOptional };
enum AttentionAttribute : uint8_t { kIsCapped, kZeroesHidden, kHasBias, kMasks, kBounds };

std::vector<Value> InputsOf(const Attention& attention) {
  const auto& [queries, keys, values, scale, cap, hidden, bias, visibility, zeroes_hidden] = attention;
  std::vector inputs{queries, keys, values, scale, cap ? cap : scale, hidden};
  if (bias) inputs.push_back(bias);
  inputs.insert(inputs.end(), visibility.masks.begin(), visibility.masks.end());
  for (const auto& [ranks, limits] : visibility.bounds) inputs.insert(inputs.end(), {ranks, limits});
  return inputs;
}

AttentionOperands OperandsOf(const KernelCall& call) {
  const auto number = [&](size_t input) { return call.inputs[input].elements<float>()[call.layouts[input].offset]; };
  const auto rows = [&](size_t input) { return StridedRows(call.inputs[input], call.layouts[input]); };
  const bool zeroes_hidden = call.attributes[kZeroesHidden] != 0;
  // Shares that are to be zeroed must not be NaN.
  const float hidden =
      zeroes_hidden ? std::max(number(kHidden), std::numeric_limits<float>::lowest()) : number(kHidden);
  AttentionOperands operands{rows(kQueries),
                             {call.inputs[kKeys], Matrices(call.layouts[kKeys])},
                             {call.inputs[kValues], Matrices(call.layouts[kValues])},
                             {number(kScale), number(kCap), hidden, call.attributes[kIsCapped] != 0, zeroes_hidden}};
  size_t next = kFirstOptional;
  if (call.attributes[kHasBias] != 0) operands.bias = rows(next++);
  while (std::ssize(operands.masks) < call.attributes[kMasks]) operands.masks.push_back(rows(next++));
  while (std::ssize(operands.bounds) < call.attributes[kBounds]) {
    operands.bounds.push_back({rows(next++), rows(next++)});
  }
  return operands;
}

bool ReadsInPlace(size_t input, const Layout& layout) {
  return (input != kKeys && input != kValues) || IsMatrixLayout(layout);
}

// The gradients for the queries, keys and values by the plain formula, which stores all the shares.
std::vector<Value> PlainGradients(const Node& node, Value dy) {
  const std::vector<Value>& inputs = node.inputs;
  const std::vector<Value> xs = MapValues(std::span(inputs).first(kScale), [](Value x) { return Identity(Widen(x)); });
  const int64_t group_axes = xs[kKeys].rank() - 2;
  const auto by_group = [&](Value x) {
    return Reshape(
        x, Splice(x.shape(), group_axes, x.rank() - 1, {ElementCount(SubShape(x.shape(), group_axes, x.rank() - 1))}));
  };
  Value logits = MatMul(by_group(xs[kQueries]), MatrixTranspose(xs[kKeys])) * inputs[kScale];
  if (node.attributes[kIsCapped] != 0) logits = Apply(ScalarOp::kTanh, {logits}) * inputs[kCap];
  auto next = inputs.begin() + kFirstOptional;
  if (node.attributes[kHasBias] != 0) logits = logits + by_group(*next++);
  Value visible = node.graph.Constant(true, DType::kBool);
  for (int64_t i = 0; i < node.attributes[kMasks]; ++i) visible = visible & by_group(*next++);
  for (; next != inputs.end(); next += 2) visible = visible & by_group(next[0] <= next[1]);
  const Value shares = Softmax(Where(visible, logits, inputs[kHidden]), {logits.rank() - 1});
  const Value y = MatMul(node.attributes[kZeroesHidden] != 0 ? Where(visible, shares, 0) : shares, xs[kValues]);
  // Asking for the gradient of the shares keeps this from being taken for attention again.
  return Backpropagate(std::array{Seed{y, by_group(dy)}}, Joined(xs, std::array{shares}));
}

// Only ever has a surrogate's gradient.
constexpr Primitive kAttentionGradient{
    .name = "attention_gradient",
    .kernel =
        [](const KernelCall& call) {
          const std::span more = call.inputs.last(3);
          DifferentiateAttention(call.context, OperandsOf(call), StridedRows(more[0], call.layouts.end()[-3]), more[1],
                                 more[2], {call.results[kQueries], call.results[kKeys], call.results[kValues]});
        },
    .reads_in_place = ReadsInPlace,
};

std::vector<Value> AttentionGradientsOf(const Node& node, std::span<const Value> dys,
                                        FunctionRef<bool(Value)> /*wanted*/) {
  Graph& graph = node.graph;
  const Value dy = dys.front();
  const Value means = Reduce(ScalarOp::kAdd, dy * graph.Project(node, 0), {dy.rank() - 1});
  std::vector<ResultType> types;
  for (const Value x : std::span(node.inputs).first(kScale)) types.push_back({DType::kFloat32, x.shape()});
  const Node& fused = graph.Add(kAttentionGradient, Joined(node.inputs, std::array{dy, graph.Project(node, 1), means}),
                                std::move(types), node.attributes);
  const std::vector<Value> plain = PlainGradients(node, dy);
  std::vector<Value> gradients;
  for (const size_t x : {kQueries, kKeys, kValues}) {
    gradients.push_back(Cast(WithGradientOf(plain[x], graph.Project(fused, x)), node.inputs[x].dtype()));
  }
  return gradients;
}

// Its second result has each query's SoftmaxState.
constexpr Primitive kAttention{
    .name = "attention",
    .gradients = AttentionGradientsOf,
    .kernel = [](const KernelCall& call) { Attend(call.context, OperandsOf(call), call.results[0], call.results[1]); },
    .reads_in_place = ReadsInPlace,
};

}  // namespace

Value Attend(const Attention& attention) {
  Graph& graph = attention.queries.graph();
  const auto for_each_query = [&](Dim length) {
    const int64_t rank = attention.queries.rank();
    return ResultType{DType::kFloat32, Splice(attention.queries.shape(), rank - 1, rank, {length})};
  };
  const Ints attributes{attention.cap ? 1 : 0, attention.zeroes_hidden ? 1 : 0, attention.bias ? 1 : 0,
                        std::ssize(attention.visibility.masks), std::ssize(attention.visibility.bounds)};
  return graph.Project(graph.Add(kAttention, InputsOf(attention),
                                 {for_each_query(attention.values.size(-1)), for_each_query(2)}, attributes),
                       0);
}

}  // namespace tensord::core
