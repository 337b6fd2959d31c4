#include "server/handlers/function_handlers.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/function.h"
#include "core/runtime/explanation.h"
#include "core/session/models/calling.h"
#include "core/session/models/states.h"
#include "server/base/seconds.h"
#include "server/handlers/call.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/signature.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::Editor;
using core::Function;
using core::InvalidArgument;
using core::Scope;

void EncodeFunction(const Function& function, uint64_t generation, v1::FunctionInfo& info) {
  info.set_name(function.name());
  info.set_generation(generation);
  EncodeSignature(function, generation, info);
  for (const auto& update : function.computation().updates) info.add_updates(update.variable.source->name);
}

// Feeds each input of `function`: the first ones from `args`, and the rest from `kwargs`.
void FeedInputs(Scope& scope, const Function& function, const Values& args, const Feeds& kwargs) {
  const std::vector<core::NamedTensor>& inputs = function.inputs();
  if (args.size() > std::ssize(inputs)) {
    throw InvalidArgument("{} arguments are too many for {}", args.size(), function.signature());
  }
  for (const auto& [name, value] : kwargs) {
    const auto input = std::ranges::find(inputs, name, &core::NamedTensor::name);
    if (input == inputs.end()) {
      throw InvalidArgument("{} is not an input of {}", core::Quoted(name), function.signature());
    }
    if (input - inputs.begin() < args.size()) {
      throw InvalidArgument("{} is given twice to {}", core::Quoted(name), function.signature());
    }
  }
  for (int i = 0; const auto& [name, symbol] : inputs) {
    const auto named = kwargs.find(name);
    if (i >= args.size() && named == kwargs.end()) {
      throw core::FailedPrecondition("{} is missing from the call of {}; give it a value of {}", core::Quoted(name),
                                     function.signature(), symbol.type());
    }
    scope.Feed(symbol, name, DecodeFeed(scope, name, i < args.size() ? args[i++] : named->second, symbol.type().dtype));
  }
}

void EncodeExplanation(const core::Explanation& explanation, v1::ExplainResponse& response) {
  response.set_text(ToText(explanation));
  response.set_graphviz(ToGraphviz(explanation));
  for (const core::Explanation::Step& step : explanation.steps) {
    v1::PlanStep& message = *response.add_steps();
    message.set_work(step.work);
    message.set_seconds(Seconds(step.time));
    message.set_bytes_read(step.bytes_read);
    message.set_bytes_written(step.bytes_written);
  }
  response.set_truncated(explanation.truncated);
}

}  // namespace

void CreateFunction(const Call& call, const v1::CreateFunctionRequest& request, v1::CreateFunctionResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    std::vector<core::NamedTensor> inputs = DecodeInputs(scope, request.inputs());
    RequestGraph graph(scope, request.nodes());
    core::Computation computation = DecodeComputation(scope, graph, request.outputs(), request.updates());
    AddStateUpdates(scope, computation, inputs);
    EncodeFunction(editor.CreateFunction(request.name(), std::move(inputs), std::move(computation)),
                   editor.state().generation, *response.mutable_function());
    CheckDeliverable(response);
  });
}

void DescribeFunction(const Call& call, const v1::DescribeFunctionRequest& request,
                      v1::DescribeFunctionResponse& response) {
  call.Read(request, [&](Scope& scope) {
    EncodeFunction(FindFunction(scope, request.name()), scope.state().generation, *response.mutable_function());
    response.mutable_function()->set_name(request.name());  // A model's own name would not reach it.
  });
}

void CallFunction(const Call& call, const v1::CallRequest& request, v1::CallResponse& response) {
  ResultKeeper keeper(call, request);
  call.ReadOrWrite(request, response, [&](Scope& scope, Editor* editor) {
    // A function that is gone may have been one that writes, whose retry has an answer.
    const std::string_view root = std::string_view(request.function()).substr(0, request.function().find('['));
    const bool gone = call.may_write() && !request.request_id().empty() && scope.state().names.Find(root) == nullptr;
    if (editor == nullptr && gone) return false;
    const Function& function = FindFunction(scope, request.function());
    if (editor == nullptr && !function.computation().updates.empty()) return false;
    FeedInputs(scope, function, request.args(), request.kwargs());
    Respond(scope, editor, function.computation(), {request.raw(), request.max_response_bytes(), keeper},
            *response.mutable_values());
    return true;
  });
  keeper.Commit();
}

void CallStream(const Call& call, Receiver<v1::CallStreamRequest> receive, Sender<v1::CallStreamResponse> send) {
  v1::CallStreamRequest request;
  for (int64_t number = 0; receive(request); ++number) {
    v1::CallStreamResponse response;
    try {
      CallFunction(call, request.call(), *response.mutable_result());
    } catch (const core::Error& error) {
      throw error.At(fmt::format("call {}", number));
    }
    request = {};  // Its charge ends when the answer is sent.
    send(std::move(response));
  }
}

void Explain(const Call& call, const v1::ExplainRequest& request, v1::ExplainResponse& response) {
  call.Read(request, [&](Scope& scope) {
    core::Computation computation;
    if (request.function().empty()) {
      DecodeFeeds(scope, request.feeds());
      RequestGraph graph(scope, request.nodes());
      computation = DecodeComputation(scope, graph, request.outputs(), request.updates());
      scope.CheckFeedsUsed();
    } else if (request.outputs().empty() && request.updates().empty() && request.nodes().empty()) {
      const Function& function = FindFunction(scope, request.function());
      FeedInputs(scope, function, {}, request.feeds());
      computation = function.computation();
    } else {
      throw InvalidArgument("give either a function, or outputs, updates and nodes, and not both");
    }
    EncodeExplanation(scope.Explain(computation.Results()), response);
  });
}

}  // namespace tensord::server
