#include "server/handlers/evaluation.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/outline.h"
#include "core/session/models/states.h"
#include "core/session/prepared_graphs.h"
#include "core/session/run_computation.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

constexpr uint64_t kStockClientLimit = uint64_t{4} << 20U;

// Protobuf's maps have no fixed order, and equal requests should find the same plan and the same first error.
template <class Mapped>
std::map<std::string_view, const Mapped*> Sorted(const google::protobuf::Map<std::string, Mapped>& map) {
  std::map<std::string_view, const Mapped*> sorted;
  for (const auto& [key, value] : map) sorted[key] = &value;
  return sorted;
}

struct Evaluation {
  core::Computation computation;
  std::vector<core::NamedTensor> feeds;
};

// For a request whose feeds are in `scope`.
std::string KeyOf(const core::Scope& scope, const v1::EvalRequest& request) {
  std::string key = "Eval";
  const auto append = [&](char role, std::string_view text) { key += fmt::format("{}{}:{}", role, text.size(), text); };
  for (const std::string& output : request.outputs()) append('o', output);
  for (const auto& [name, expression] : Sorted(request.updates())) {
    append('u', name);
    append('=', *expression);
  }
  for (const auto& [name, message] : Sorted(request.feeds())) {
    append('f', name);
    if (const core::Symbol* tensor = scope.FindTensor(name)) append('=', ToString(tensor->type()));
  }
  return key;
}

// ValueEncoder counts only the values that it encodes.
void CheckSizeWithHandles(const Values& values, uint64_t max_bytes) {
  constexpr uint64_t kFraming = 2;
  uint64_t bytes = 0;
  for (const v1::Tensor& value : values) bytes += value.ByteSizeLong() + kFraming;
  if (bytes <= max_bytes) return;
  throw core::ResourceExhausted(
      "the response would take {}, above its limit of {}, so the call changed nothing; keep fewer results in one call, "
      "or raise max_response_bytes",
      core::FormatBytes(static_cast<int64_t>(bytes)), core::FormatBytes(static_cast<int64_t>(max_bytes)));
}

}  // namespace

core::AnyTensor DecodeFeed(const core::Scope& scope, std::string_view name, const v1::Tensor& message,
                           core::DType default_dtype) {
  try {
    return Decode(message, default_dtype, scope);
  } catch (const core::Error& error) {
    throw error.At("the feed " + core::Quoted(name));
  }
}

void DecodeFeeds(core::Scope& scope, const Feeds& feeds) {
  for (const auto& [name, message] : Sorted(feeds)) {
    const core::Symbol* target = scope.FindTensor(name);
    scope.Feed(name, DecodeFeed(scope, name, *message,
                                target != nullptr ? target->type().dtype : scope.state().settings.floatx));
  }
}

core::Computation DecodeComputation(core::Scope& scope, RequestGraph& graph, const Expressions& outputs,
                                    const Updates& updates) {
  core::Computation computation;
  if (outputs.empty() && updates.empty()) computation.outputs = scope.Tensors(graph.Evaluate("", "outputs"));
  for (int i = 0; i < outputs.size(); ++i) {
    try {
      std::ranges::move(scope.Tensors(graph.Evaluate(outputs[i], "an output")),
                        std::back_inserter(computation.outputs));
    } catch (const core::Error& error) {
      throw outputs.size() == 1 ? error : error.At(fmt::format("output {}", i));
    }
  }
  std::unordered_set<core::SymbolKey> updated;
  for (const auto& [name, expression] : Sorted(updates)) {
    try {
      const core::Symbol variable = scope.FindVariable(name);
      if (!updated.insert(variable).second) {
        throw core::InvalidArgument("another update has the same variable; keep one");
      }
      computation.updates.push_back({variable, scope.ForVariable(graph.Evaluate(*expression, "it"), *variable.source)});
    } catch (const core::Error& error) {
      throw error.At("the update of " + core::Quoted(name));
    }
  }
  return computation;
}

std::shared_ptr<const core::Computation> DecodeEvaluation(core::Scope& scope, const v1::EvalRequest& request) {
  DecodeFeeds(scope, request.feeds());
  const auto is_short = [](const std::string& text) { return text.size() <= core::PreparedGraphs::kLongestKey; };
  const bool may_recur = request.nodes().empty() && std::ranges::all_of(request.outputs(), is_short);
  std::string key = may_recur ? KeyOf(scope, request) : "";
  if (const auto known = core::PreparedGraphs::Find<Evaluation>(scope.state(), key)) {
    for (const auto& [name, placeholder] : known->feeds) scope.MoveFeed(name, placeholder);
    return {known, &known->computation};
  }

  const auto evaluation = std::make_shared<Evaluation>();
  RequestGraph graph(scope, request.nodes());
  evaluation->computation = DecodeComputation(scope, graph, request.outputs(), request.updates());
  AddStateUpdates(scope, evaluation->computation);
  if (may_recur) {
    scope.CheckFeedsUsed();
    for (const auto& [name, message] : request.feeds()) {
      if (const core::Symbol* tensor = scope.FindTensor(name)) evaluation->feeds.push_back({name, *tensor});
    }
    evaluation->computation.outlines = std::make_shared<core::OutlineCache>(scope.resources().memory);
    core::PreparedGraphs::Keep(scope.state(), std::move(key), evaluation, scope.resources());
  }
  return {evaluation, &evaluation->computation};
}

void Respond(core::Scope& scope, core::Editor* editor, const core::Computation& computation, ResponseForm form,
             Values& values) {
  // A client that cannot receive the answer to a write could not tell whether it was made.
  const uint64_t max_bytes = form.max_bytes == 0 && editor != nullptr ? kStockClientLimit : form.max_bytes;
  ValueEncoder encoder(form.raw, max_bytes, scope.resources());
  form.keeper.keeps() ? form.keeper.DropEarlierAttempt() : encoder.Foresee(computation.outputs);
  for (const core::AnyTensor& output : RunComputation(computation, scope, editor)) {
    v1::Tensor& message = *values.Add();
    if (!form.keeper.Keep(output, scope.resources(), message)) encoder.Encode(output, message);
  }
  if (form.keeper.keeps() && max_bytes != 0) CheckSizeWithHandles(values, max_bytes);
}

void CheckDeliverable(const google::protobuf::MessageLite& response) {
  const size_t bytes = response.ByteSizeLong();
  if (bytes <= kStockClientLimit) return;
  throw core::ResourceExhausted(
      "the response would take {}, above its limit of {}, so the call changed nothing; use fewer tensors in one call",
      core::FormatBytes(static_cast<int64_t>(bytes)), core::FormatBytes(kStockClientLimit));
}

core::AnyTensor EvaluateInWrite(const core::Scope& scope, core::Editor& editor, const core::Symbol& tensor) {
  core::Computation computation{.outputs = {tensor}};
  AddStateUpdates(scope, computation);
  return computation.updates.empty() ? scope.Evaluate(tensor) : RunComputation(computation, scope, &editor).front();
}

void AssignVariable(core::Scope& scope, core::Editor& editor, const core::Symbol& variable,
                    const core::Argument& value) {
  core::Computation computation{.updates = {{variable, scope.ForVariable(value, *variable.source)}}};
  AddStateUpdates(scope, computation);
  RunComputation(computation, scope, &editor);
}

}  // namespace tensord::server
