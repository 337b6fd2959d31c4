#include "client/src/graph/graph_encoder.h"

#include "client/src/base/refuse.h"
#include "client/src/graph/codec.h"
#include "client/src/graph/courier.h"
#include "client/src/transport/transport.h"

namespace tensord::internal {
namespace {

// Enough for a tensor of the highest rank written as lists, and within what Protocol Buffers will parse.
constexpr int kDeepestSequence = 32;

int Deeper(int depth) {
  if (depth == kDeepestSequence) Refuse("lists nest at most {} deep", kDeepestSequence);
  return depth + 1;
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

std::string GraphEncoder::Add(const TermPtr& term) {
  if (const auto* text = std::get_if<Term::Text>(&term->value)) {
    // The server would take an empty expression for the last node, whatever that is.
    if (text->text.empty()) Refuse("the expression is empty; give a name, or text such as 'x + 1'");
    Admit(*term);
    return text->text;
  }
  // Only an op call can be a node, so a constant travels as the argument of one.
  const bool is_call = std::holds_alternative<Term::OpCall>(term->value);
  const int position = AddRoot(is_call ? term : MakeTerm(Term::OpCall{"copy"}, {term}));
  return *nodes_[position].mutable_name() = fmt::format("_tensord_node_{}", position);
}

void GraphEncoder::Let(const std::string& name, const TermPtr& term) { nodes_[AddRoot(term)].set_name(name); }

int GraphEncoder::AddRoot(TermPtr call) {
  const Term& root = *roots_.emplace_back(std::move(call));
  AddOpCallsWithin(root);
  const int position = positions_.at(&root);
  if (nodes_[position].subgraph() != 0) {
    Refuse("the tensor was made in a function, and has no value outside it; return it");
  }
  return position;
}

std::string GraphEncoder::NameOf(const Term& term, std::string_view to_be) {
  const auto* name = std::get_if<Term::Text>(&term.value);
  if (name == nullptr) Refuse("only a tensor with a name can be {}; use one that the session returned", to_be);
  Admit(term);
  return name->text;
}

void GraphEncoder::PlaceHeldOrConstant(const Term& term, v1::Tensor& slot) {
  if (const auto* constant = std::get_if<Array>(&term.value)) return courier_.Place(*constant, slot);
  const auto* held = std::get_if<Term::Held>(&term.value);
  if (held == nullptr) Refuse("an argument must be an Array or a held tensor; Eval it in the holder first");
  Admit(term);
  slot.set_handle(*held->handle);
}

void GraphEncoder::Admit(const Term& term) {
  if (const RemoteSession* home = term.session.get(); home != nullptr && !IsSameSession(*home, session_)) {
    const bool looks_alike = home->name == session_.name && home->transport->address() == session_.transport->address();
    Refuse("a tensor of session '{}' at {} cannot be used in session '{}' at {}{}; Eval it there and pass the value",
           home->name, home->transport->address(), session_.name, session_.transport->address(),
           looks_alike ? " under other credentials" : "");
  }
  if (term.generation == 0) return;
  if (generation_ != 0 && generation_ != term.generation) {
    throw FailedPreconditionError(fmt::format(
        "the call mixes tensors from before and after session '{}' was cleared; create the stale ones again",
        session_.name));
  }
  generation_ = term.generation;
}

std::uint32_t GraphEncoder::SubgraphId(std::uint64_t body) {
  return subgraph_ids_.try_emplace(body, static_cast<std::uint32_t>(subgraph_ids_.size() + 1)).first->second;
}

void GraphEncoder::AddOpCallsWithin(const Term& root) {
  struct Visit {
    const Term* term;
    std::size_t next_child = 0;
  };
  std::vector<Visit> path;
  const auto enter = [&](const Term& term) {
    if (positions_.contains(&term)) return;
    Admit(term);
    path.push_back({&term});
  };
  enter(root);
  while (!path.empty()) {
    const Term& term = *path.back().term;
    if (path.back().next_child < term.children.size()) {
      enter(*term.children[path.back().next_child++]);
      continue;
    }
    path.pop_back();
    if (const auto* call = std::get_if<Term::OpCall>(&term.value)) AddNode(term, *call);
  }
}

void GraphEncoder::AddNode(const Term& term, const Term::OpCall& call) {
  positions_.emplace(&term, nodes_.size());
  v1::Node& node = *nodes_.Add();
  node.set_op(call.is_function ? call.op : "ops." + call.op);
  // A request from within a function asks about its calls as they are so far.
  if (term.body != 0 && !OpenBody::IsOpen(term.body)) node.set_subgraph(SubgraphId(term.body));
  const auto keyword_values = term.children.end() - std::ssize(call.keywords);
  auto child = term.children.begin();
  while (child != keyword_values) EncodeArgument(**child++, *node.add_args(), 0);
  for (const std::string& keyword : call.keywords) {
    EncodeArgument(**child++, NewEntry(*node.mutable_kwargs(), keyword, "passed to " + call.op), 0);
  }
}

void GraphEncoder::EncodeArgument(const Term& term, v1::Argument& argument, int depth) {
  std::visit(Overloaded{
                 [&](NoneType) { argument.clear_value(); },
                 [&](EllipsisType) { argument.mutable_ellipsis(); },
                 [&](bool flag) { argument.set_bool_value(flag); },
                 [&](std::int64_t number) { argument.set_int_value(number); },
                 [&](std::uint64_t number) { argument.set_uint_value(number); },
                 [&](double number) { argument.set_float_value(number); },
                 [&](const std::string& text) { argument.set_string_value(text); },
                 [&](const Array& constant) { courier_.Place(constant, *argument.mutable_tensor()); },
                 [&](const Term::Held& held) { argument.mutable_tensor()->set_handle(*held.handle); },
                 [&](const Term::Text& expression) { argument.set_expression(expression.text); },
                 [&](const Term::OpCall&) { argument.set_node(positions_.at(&term)); },
                 [&](Term::Sequence kind) { EncodeSequence(term, kind, argument, Deeper(depth)); },
                 [&](const Term::Subgraph& function) {
                   v1::Subgraph& subgraph = *argument.mutable_subgraph();
                   subgraph.set_id(SubgraphId(function.body));
                   subgraph.set_parameter_count(function.parameter_count);
                   EncodeArgument(*term.children.front(), *subgraph.mutable_result(), Deeper(depth));
                 },
                 [&](const Term::Parameter& parameter) {
                   argument.mutable_parameter()->set_subgraph(SubgraphId(parameter.body));
                   argument.mutable_parameter()->set_position(parameter.position);
                 },
             },
             term.value);
}

void GraphEncoder::EncodeSequence(const Term& term, Term::Sequence kind, v1::Argument& argument, int depth) {
  if (kind == Term::Sequence::kSlice) {
    v1::Slice& slice = *argument.mutable_slice();
    EncodeArgument(*term.children[0], *slice.mutable_start(), depth);
    EncodeArgument(*term.children[1], *slice.mutable_stop(), depth);
    EncodeArgument(*term.children[2], *slice.mutable_step(), depth);
    return;
  }
  v1::ArgumentList& list = kind == Term::Sequence::kTuple ? *argument.mutable_tuple() : *argument.mutable_list();
  for (const TermPtr& item : term.children) EncodeArgument(*item, *list.add_items(), depth);
}

}  // namespace tensord::internal
