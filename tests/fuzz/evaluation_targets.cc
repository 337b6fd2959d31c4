// Both targets take an EvalRequest. They differ in whether its graph is text or nodes.

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/ops/registry.h"
#include "server/handlers/call.h"
#include "server/handlers/function_handlers.h"
#include "server/handlers/tensor_handlers.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/seed_requests.h"

namespace tensord::fuzz {
namespace {

// Puts the feeds into the session: one with a negative size as a placeholder, which is then fed, and the others as
// variables. Gives the placeholders' names.
Strings Declare(const Sandbox& sandbox, google::protobuf::Map<std::string, v1::Tensor>& feeds) {
  Strings placeholders;
  for (auto& [name, feed] : std::exchange(feeds, {})) {
    if (std::ranges::none_of(feed.shape(), [](int64_t size) { return size < 0; })) {
      v1::CreateVariableRequest variable;
      variable.set_name(name);
      variable.mutable_value()->Swap(&feed);
      sandbox.Try(server::CreateVariable, variable);
      continue;
    }
    v1::CreatePlaceholderRequest placeholder;
    placeholder.set_name(name);
    placeholder.set_dtype(feed.dtype());
    placeholder.set_sparse(feed.sparse());
    for (int64_t& size : *feed.mutable_shape()) {
      placeholder.add_shape(std::max<int64_t>(size, -1));
      size = std::abs(std::max(size, -INT64_MAX));
    }
    sandbox.Try(server::CreatePlaceholder, placeholder);
    feeds[name].Swap(&feed);
    placeholders.push_back(name);
  }
  return placeholders;
}

// The other RPCs that take a graph.
void ExplainAndCall(const Sandbox& sandbox, const v1::EvalRequest& request, const Strings& placeholders) {
  const auto with_graph = [&](auto other) {
    *other.mutable_outputs() = request.outputs();
    *other.mutable_nodes() = request.nodes();
    *other.mutable_updates() = request.updates();
    return other;
  };
  v1::ExplainRequest explain = with_graph(v1::ExplainRequest());
  *explain.mutable_feeds() = request.feeds();
  sandbox.Try(server::Explain, explain);

  v1::DescribeRequest describe;
  *describe.mutable_nodes() = request.nodes();
  sandbox.Try(server::Describe, describe);

  v1::CreateFunctionRequest function = with_graph(v1::CreateFunctionRequest());
  function.set_name("f");
  function.mutable_inputs()->Add(placeholders.begin(), placeholders.end());
  sandbox.Try(server::CreateFunction, function);
  v1::CallRequest call;
  call.set_function("f");
  *call.mutable_kwargs() = request.feeds();
  if (request.has_keep()) *call.mutable_keep() = request.keep();
  sandbox.Try(server::CallFunction, call);
}

// Gives `keep` a holder, since no mutation could guess the id of one.
std::shared_ptr<core::Handles::Holder> OpenHolder(const Sandbox& sandbox, v1::Keep& keep) {
  std::shared_ptr<core::Handles::Holder> holder;
  if (Succeeds([&] { holder = sandbox.call().Acquire("")->handles().AddHolder(); })) keep.set_holder(holder->id());
  return holder;
}

void Evaluate(std::string_view input) {
  v1::EvalRequest request;
  if (!request.ParseFromString(std::string(input))) return;
  const Sandbox sandbox;
  const Strings placeholders = Declare(sandbox, *request.mutable_feeds());
  const auto holder = request.has_keep() ? OpenHolder(sandbox, *request.mutable_keep()) : nullptr;
  sandbox.Try(server::Eval, request);
  if (request.raw()) ExplainAndCall(sandbox, request, placeholders);  // For some inputs only, as it takes longer.
}

// The arguments that name a feed become stand-ins of its type.
v1::EvalRequest WithStandIns(v1::EvalRequest request) {
  for (v1::Node& node : *request.mutable_nodes()) {
    for (v1::Argument& argument : *node.mutable_args()) {
      const auto feed = request.feeds().find(argument.expression());
      if (feed == request.feeds().end()) continue;
      v1::TensorInfo& type = *argument.mutable_stand_in();
      type.set_dtype(feed->second.dtype());
      type.set_sparse(feed->second.sparse());
      for (const int64_t size : feed->second.shape()) type.add_shape(std::max<int64_t>(size, -1));
    }
  }
  return request;
}

template <v1::EvalRequest (*kConvert)(v1::EvalRequest)>
Strings Seeds() {
  constexpr size_t kRawOneIn = 8;
  constexpr size_t kKeptOneIn = 5;
  Strings seeds;
  for (size_t count = 0; v1::EvalRequest & request : ConformanceRequests()) {
    request.set_raw(count % kRawOneIn == 0);
    if (count++ % kKeptOneIn == 0) {
      request.mutable_keep()->set_inline_bytes(4);
      request.mutable_keep()->set_group("a");
      request.mutable_keep()->add_release("a");
    }
    const v1::EvalRequest seed = kConvert(std::move(request));
    seeds.push_back(seed.SerializeAsString());
    if (seed.raw() && !seed.nodes().empty()) seeds.push_back(WithStandIns(seed).SerializeAsString());
  }
  return seeds;
}

v1::EvalRequest AsItIs(v1::EvalRequest request) { return request; }

Strings OpAndParameterNames() {
  std::set<std::string> names;
  for (const auto& [name, op] : core::AllOps()) {
    names.emplace(name);
    for (const core::Parameter& parameter : op.parameters) names.emplace(parameter.name);
  }
  for (const std::string& dtype : DTypeNames()) names.insert(dtype);
  return {names.begin(), names.end()};
}

// Mostly operands, since most of a text's names are that.
Strings ExpressionWords() {
  std::set<std::string> expressions;
  for (const v1::EvalRequest& request : ConformanceRequests()) expressions.insert("(" + request.outputs(0) + ")");
  Strings words(expressions.begin(), expressions.end());

  const Strings dtypes = DTypeNames();
  for (size_t count = 0; const auto& [name, op] : core::AllOps()) {
    words.insert(words.end(), 4, std::string(name));
    words.insert(words.end(), {"a", "b", "None", "True", "[]", "...", "a[:0]", "a[::-1]", "a[None]", "nonzero(a)[0]"});
    words.push_back(fmt::format("cast(a, '{}')", dtypes[count++ % dtypes.size()]));
    words.insert(words.end(), {"lambda: a", "lambda a: a", "lambda a, b: b", "lambda a, b: (a, b)"});
    for (const core::Parameter& parameter : op.parameters) words.push_back(fmt::format("{}=1", parameter.name));
  }
  return words;
}

void MutateExpression(Mutator& mutator, std::string& input) {
  v1::EvalRequest request;
  if (mutator.OneIn(5) || !request.ParseFromString(input) || request.outputs().empty()) {
    return mutator.MutateMessage(input);
  }
  std::string& text = *request.mutable_outputs(0);
  if (mutator.OneIn(16)) {
    text = fmt::format("gradients(sum({}), [a])", text);
  } else {
    mutator.MutateText(text);
  }
  input = request.SerializeAsString();
}

void MutateNodes(Mutator& mutator, std::string& input) {
  v1::EvalRequest request;
  if (mutator.OneIn(4) || !request.ParseFromString(input) || request.nodes().empty()) {
    return mutator.MutateMessage(input);
  }
  const auto picked = static_cast<int>(mutator.Below(request.nodes_size()));
  if (mutator.OneIn(8)) {
    v1::Node& next = *request.add_nodes();
    next.set_op(mutator.Word());
    next.add_args()->set_node(picked);
  } else {
    std::string wire = request.nodes(picked).SerializeAsString();
    mutator.MutateMessage(wire);
    if (!request.mutable_nodes(picked)->ParseFromString(wire)) return;
  }
  input = request.SerializeAsString();
}

}  // namespace

const Target kExpression{"expression", Evaluate, MutateExpression, Seeds<AsItIs>, ExpressionWords};
const Target kNodes{"nodes", Evaluate, MutateNodes, Seeds<WithNodes>, OpAndParameterNames};

}  // namespace tensord::fuzz
