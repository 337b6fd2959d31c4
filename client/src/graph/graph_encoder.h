#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/src/graph/term.h"
#include "tensord/v1/node.pb.h"

namespace tensord::internal {

class Courier;

// Turns the terms that one request mentions into its nodes, each op call once, and checks that they all belong to the
// request's session and to one generation of it.
class GraphEncoder {
 public:
  // Borrows both. Constants are left for `courier` to fill in.
  GraphEncoder(const RemoteSession& session, Courier& courier) : session_(session), courier_(courier) {}

  // Adds the nodes that `term` needs, and returns the expression that stands for it.
  std::string Add(const TermPtr& term);

  // Adds the op call `term` under `name`, which then hides any other meaning that it has.
  void Let(const std::string& name, const TermPtr& term);

  // The name that `term` is. Throws InvalidArgumentError, mentioning what it was `to_be`, if it is anything else.
  std::string NameOf(const Term& term, std::string_view to_be);

  // Makes `slot`, a part of the request, stand for `term`. Throws InvalidArgumentError unless that is a value.
  void PlaceHeldOrConstant(const Term& term, v1::Tensor& slot);

  google::protobuf::RepeatedPtrField<v1::Node>& nodes() { return nodes_; }
  // Zero if no term is tied to one.
  std::uint64_t generation() const { return generation_; }

 private:
  int AddRoot(TermPtr call);
  void Admit(const Term& term);
  std::uint32_t SubgraphId(std::uint64_t body);
  void AddOpCallsWithin(const Term& root);
  void AddNode(const Term& term, const Term::OpCall& call);
  void EncodeArgument(const Term& term, v1::Argument& argument, int depth);
  void EncodeSequence(const Term& term, Term::Sequence kind, v1::Argument& argument, int depth);

  const RemoteSession& session_;
  Courier& courier_;
  std::uint64_t generation_ = 0;
  google::protobuf::RepeatedPtrField<v1::Node> nodes_;
  std::unordered_map<const Term*, int> positions_;
  std::unordered_map<std::uint64_t, std::uint32_t> subgraph_ids_;  // By body.
  std::vector<TermPtr> roots_;                                     // Keeps the keys of `positions_` alive.
};

}  // namespace tensord::internal
