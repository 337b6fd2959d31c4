#include "server/handlers/request_graph.h"

#include <memory>
#include <utility>

#include "core/base/error.h"
#include "core/ops/source.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {

using core::Argument;

class RequestGraph::NodeLambda final : public core::Callable {
 public:
  NodeLambda(RequestGraph& graph, const v1::Subgraph& subgraph) : graph_(graph), subgraph_(subgraph) {}

  Argument Call(core::CallArguments arguments, const core::Resources& /*resources*/) const override {
    return graph_.CallSubgraph(subgraph_, std::move(arguments.positional));
  }

 private:
  RequestGraph& graph_;
  const v1::Subgraph& subgraph_;
};

RequestGraph::RequestGraph(core::Scope& scope, const google::protobuf::RepeatedPtrField<v1::Node>& nodes,
                           StandIns stand_ins)
    : scope_(scope), nodes_(nodes), stand_ins_(stand_ins), charge_(scope.resources().memory) {
  for (int position = 0; position < nodes.size(); ++position) {
    const v1::Node& node = nodes[position];
    results_.emplace_back();
    if (node.subgraph() == 0) {
      Build(position);
      // Not sooner, since a function that another one gives, as to custom_gradient, is called after that has returned.
      for (const auto& [id, arguments] : std::exchange(parameters_, {})) {
        for (const int member : members_[id]) results_[member].reset();
      }
    } else if (node.name().empty()) {
      members_[node.subgraph()].push_back(position);
    } else {
      throw core::InvalidArgument("node {} is part of a subgraph, and so cannot have a name; remove it", position);
    }
  }
}

void RequestGraph::Build(int position) {
  const v1::Node& node = nodes_[position];
  try {
    core::CallArguments arguments{Decode(node.args())};
    for (const auto& [keyword, value] : node.kwargs()) arguments.keywords.emplace_back(keyword, Decode(value));
    Argument result = scope_.Call(node.op(), std::move(arguments));
    if (result.HasLambda()) throw core::InvalidArgument("a node cannot give a function; pass that to the op itself");
    if (!node.name().empty()) scope_.Let(node.name(), result);
    results_[position] = std::move(result);
  } catch (const core::Error& error) {
    throw error.At(fmt::format("node {}", position));
  }
}

Argument RequestGraph::CallSubgraph(const v1::Subgraph& subgraph, std::vector<Argument> arguments) {
  if (subgraph.id() == 0) throw core::InvalidArgument("the subgraph has the id 0; number subgraphs from 1");
  if (arguments.size() != subgraph.parameter_count()) {
    throw core::InvalidArgument("the function has {} parameters, but is called with {} arguments",
                                subgraph.parameter_count(), arguments.size());
  }
  parameters_[subgraph.id()] = std::move(arguments);
  const std::vector<int>& members = members_[subgraph.id()];
  for (const int member : members) results_[member].reset();
  for (const int member : members) Build(member);
  return Decode(subgraph.result());
}

Argument RequestGraph::Copy(const Argument& value) {
  charge_.Grow(value.Footprint());
  return value;
}

Argument RequestGraph::ResultOf(uint32_t position) {
  if (position < results_.size() && results_[position]) return Copy(*results_[position]);
  if (position < results_.size() && !parameters_.contains(nodes_[static_cast<int>(position)].subgraph()) &&
      nodes_[static_cast<int>(position)].subgraph() != 0) {
    throw core::InvalidArgument("node {} is part of a function, and has no value outside it; return it from there",
                                position);
  }
  throw core::InvalidArgument("it refers to node {}, but may only refer to earlier ones", position);
}

Argument RequestGraph::ValueOf(const v1::SubgraphParameter& parameter) {
  const auto given = parameters_.find(parameter.subgraph());
  if (given == parameters_.end()) {
    throw core::InvalidArgument("a parameter of a function has no value outside it; return what is needed from there");
  }
  if (parameter.position() >= given->second.size()) {
    throw core::InvalidArgument("subgraph {} has {} parameters, so there is none at position {}", parameter.subgraph(),
                                given->second.size(), parameter.position());
  }
  return Copy(given->second[parameter.position()]);
}

Argument RequestGraph::StandInFor(const v1::TensorInfo& type) const {
  if (stand_ins_ == StandIns::kRefused) {
    throw core::InvalidArgument("a stand-in has no value, so only Describe takes one; use a placeholder");
  }
  return MakePlaceholder(scope_.resources().memory, "stand-in", DecodeType(type));
}

Argument RequestGraph::Evaluate(const std::string& expression, std::string_view field) {
  if (!expression.empty()) return scope_.Parse(expression);
  if (results_.empty()) throw core::InvalidArgument("{} is empty; give an expression, such as a tensor's name", field);
  return ResultOf(static_cast<uint32_t>(results_.size() - 1));
}

std::vector<Argument> RequestGraph::Decode(const google::protobuf::RepeatedPtrField<v1::Argument>& messages) {
  charge_.Grow(messages.size() * int64_t{sizeof(Argument)});
  std::vector<Argument> arguments;
  arguments.reserve(messages.size());
  for (const v1::Argument& message : messages) arguments.push_back(Decode(message));
  return arguments;
}

// Protobuf's parser has already bounded the depth of this recursion.
Argument RequestGraph::Decode(const v1::Argument& message) {
  switch (message.value_case()) {
    case v1::Argument::kNode:
      return ResultOf(message.node());
    case v1::Argument::kExpression:
      return scope_.Parse(message.expression());
    case v1::Argument::kTensor:
      return scope_.Constant(server::Decode(message.tensor(), scope_.state().settings.floatx, scope_));
    case v1::Argument::kBoolValue:
      return core::Scalar(message.bool_value());
    case v1::Argument::kIntValue:
      return core::Scalar(message.int_value());
    case v1::Argument::kUintValue:
      return core::Scalar(message.uint_value());
    case v1::Argument::kFloatValue:
      return core::Scalar(message.float_value());
    case v1::Argument::kStringValue:
      return message.string_value();
    case v1::Argument::kList:
      return Argument::List{Decode(message.list().items())};
    case v1::Argument::kTuple:
      return Argument::List{Decode(message.tuple().items()), true};
    case v1::Argument::kSlice:
      return Argument::Slice{
          {Decode(message.slice().start()), Decode(message.slice().stop()), Decode(message.slice().step())}};
    case v1::Argument::kEllipsis:
      return Argument::Ellipsis{};
    case v1::Argument::kSubgraph:
      return Argument::Lambda{std::make_shared<const NodeLambda>(*this, message.subgraph())};
    case v1::Argument::kParameter:
      return ValueOf(message.parameter());
    case v1::Argument::kStandIn:
      return StandInFor(message.stand_in());
    case v1::Argument::VALUE_NOT_SET:
      break;
  }
  return {};
}

}  // namespace tensord::server
