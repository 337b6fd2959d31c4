#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/ops/argument.h"
#include "core/session/scope.h"
#include "tensord/v1/node.pb.h"

namespace tensord::server {

enum class StandIns : uint8_t { kRefused, kAllowed };

// The graph that one request describes, in structured nodes and in text. Borrows `scope` and the nodes.
class RequestGraph {
 public:
  // Builds the nodes, and lets the scope know those that have names.
  RequestGraph(core::Scope& scope, const google::protobuf::RepeatedPtrField<v1::Node>& nodes,
               StandIns stand_ins = StandIns::kRefused);
  RequestGraph(const RequestGraph&) = delete;
  RequestGraph& operator=(const RequestGraph&) = delete;

  // An empty expression stands for the last node. `field` is for errors.
  core::Argument Evaluate(const std::string& expression, std::string_view field);

 private:
  class NodeLambda;

  void Build(int position);
  core::Argument CallSubgraph(const v1::Subgraph& subgraph, std::vector<core::Argument> arguments);
  core::Argument Copy(const core::Argument& value);
  core::Argument ResultOf(uint32_t position);
  core::Argument ValueOf(const v1::SubgraphParameter& parameter);
  core::Argument StandInFor(const v1::TensorInfo& type) const;
  core::Argument Decode(const v1::Argument& message);
  std::vector<core::Argument> Decode(const google::protobuf::RepeatedPtrField<v1::Argument>& messages);

  core::Scope& scope_;
  const google::protobuf::RepeatedPtrField<v1::Node>& nodes_;
  StandIns stand_ins_;
  core::Charge charge_;
  std::vector<std::optional<core::Argument>> results_;      // Of the nodes so far. One of a subgraph waits for a call.
  std::unordered_map<uint32_t, std::vector<int>> members_;  // The nodes of each subgraph.
  // Those of the subgraphs that the current node has called.
  std::unordered_map<uint32_t, std::vector<core::Argument>> parameters_;
};

}  // namespace tensord::server
