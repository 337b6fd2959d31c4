// The commands for TensorService.

#include <functional>

#include "client/src/base/refuse.h"
#include "client/src/graph/codec.h"
#include "client/src/graph/session_call.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/inputs.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/invoking/results.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using internal::SessionCall;

constexpr Parameter kExpression{"EXPR", "A name, or any other expression", Occurs::kOnce};
constexpr Parameter kValue{"EXPR", "The value is what this evaluates to now"};
constexpr Parameter kValueFile{.name = "--file", .help = "Take the value from a file instead", .value = "FILE"};
constexpr Parameter kAs{.name = "--as", .help = "The new tensor's name. Default: a generated one", .value = "NAME"};

template <class Request>
Request WithExpression(const Invocation& in) {
  Request request;
  request.set_x(in.Get("EXPR"));
  return request;
}

template <class Request>
void SetValue(const Invocation& in, SessionCall<Request>& call, const std::function<Destination()>& destination) {
  if (in.Has("EXPR") == in.Has("--file")) Refuse("give the value either as EXPR or as --file FILE");
  call.SetValue(in.Has("EXPR") ? Expression(in.Get("EXPR")) : Expression(in.Read(in.Get("--file"), destination)));
}

// For a call that leaves one new tensor in the session.
template <class Response, class Request>
void Create(const Invocation& in, Request request) {
  request.set_name(in.Get("--as"));
  in.Print(Table({internal::Decode(in.Call<Response>(std::move(request)).tensor())}));
}

void Eval(const Invocation& in) {
  const std::vector<Expression> outputs = OutputsOf(in);
  internal::Lets tables;
  const Feeds feeds = FeedsOf(in, {}, &tables);
  if (in.Has("--update") && WritesResults(in)) {
    std::vector<TensorInfo> results;
    for (const Expression& output : outputs) {
      for (const TensorInfo& result : DescribeResults(in.session(), output, feeds, {}, tables)) {
        results.push_back(result);
      }
    }
    CheckDeliverable(in, results);
  }
  SessionCall<v1::EvalRequest> call(in.session());
  for (const auto& [name, columns] : tables) call.Let(name, columns);
  call.AddComputation(outputs, UpdatesOf(in));
  call.AddFeeds(feeds);
  call->set_raw(WantsRaw(in));
  auto response = in.Shown(call.Send<v1::EvalResponse>());
  if (WantsRaw(in)) Deliver(in, internal::DecodeAll(*response.mutable_values()));
}

void Explain(const Invocation& in) {
  if (in.Has("--function") == (in.Has("EXPR") || in.Has("--update"))) Refuse("give either EXPR or --function NAME");
  SessionCall<v1::ExplainRequest> call(in.session());
  if (const std::string function = in.Get("--function"); in.Has("--function")) {
    call->set_function(function);
    call.AddFeeds(FeedsOf(in, DestinationsOf(in, function, FindFunction(in, function).inputs)));
  } else {
    internal::Lets tables;
    call.AddFeeds(FeedsOf(in, {}, &tables));
    for (const auto& [name, columns] : tables) call.Let(name, columns);
    call.AddComputation(OutputsOf(in), UpdatesOf(in));
  }
  const auto response = in.Shown(call.Send<v1::ExplainResponse>());
  in.Print(in.Has("--graphviz") ? response.graphviz() : response.text());
}

void CastToFloatx(const Invocation& in) {
  SessionCall<v1::CastToFloatxRequest> call(in.session());
  call.SetValue(in.Read(in.Get("FILE"), [&] { return Destination{.dtype = AnyDestination(in).floatx}; }));
  call->set_raw(WantsRaw(in));
  auto response = in.Shown(call.Send<v1::CastToFloatxResponse>());
  if (WantsRaw(in)) Deliver(in, {internal::Decode(*response.mutable_value())});
}

void CreateVariable(const Invocation& in) {
  SessionCall<v1::CreateVariableRequest> call(in.session());
  SetValue(in, call, [&] { return AnyDestination(in, DTypeOption(in)); });
  call->set_name(in.Get("--as"));
  call->set_dtype(in.Get("--dtype"));
  call->set_trainable(!in.Has("--non-trainable"));
  in.Print(Table({internal::Decode(in.Shown(call.Send<v1::CreateVariableResponse>()).tensor())}));
}

void CreatePlaceholder(const Invocation& in) {
  v1::CreatePlaceholderRequest request;
  for (const std::int64_t size : ParseShape(in.Get("SHAPE"))) request.add_shape(size);
  request.set_dtype(in.Get("--dtype"));
  request.set_sparse(in.Has("--sparse"));
  request.set_record_history(!in.Has("--no-history"));
  Create<v1::CreatePlaceholderResponse>(in, request);
}

void Define(const Invocation& in) {
  v1::DefineRequest request;
  request.set_expression(in.Get("EXPR"));
  request.set_name(in.Get("--as"));
  in.Print(Table(internal::DecodeAll(in.Call<v1::DefineResponse>(request).tensors())));
}

void Cast(const Invocation& in) {
  auto request = WithExpression<v1::CastRequest>(in);
  request.set_dtype(in.Get("DTYPE"));
  Create<v1::CastResponse>(in, request);
}

void ToDense(const Invocation& in) { Create<v1::ToDenseResponse>(in, WithExpression<v1::ToDenseRequest>(in)); }

void Describe(const Invocation& in) {
  const auto response = in.Call<v1::DescribeResponse>(WithExpression<v1::DescribeRequest>(in));
  in.Print(Table(internal::DecodeAll(response.tensors())));
}

void CountParams(const Invocation& in) {
  in.PrintLine(std::to_string(in.Call<v1::CountParamsResponse>(WithExpression<v1::CountParamsRequest>(in)).count()));
}

void IsSparse(const Invocation& in) {
  in.PrintLine(in.Call<v1::IsSparseResponse>(WithExpression<v1::IsSparseRequest>(in)).sparse() ? "True" : "False");
}

void Assign(const Invocation& in) {
  SessionCall<v1::AssignRequest> call(in.session());
  SetValue(in, call, [&] { return DestinationNamed(in, in.Get("NAME")); });
  call->set_name(in.Get("NAME"));
  in.Shown(call.Send<v1::AssignResponse>());
}

void Release(const Invocation& in) {
  v1::ReleaseRequest request;
  for (const std::string& name : in.GetAll("NAME")) request.add_names(name);
  in.Call<v1::ReleaseResponse>(request);
}

void ListOps(const Invocation& in) {
  const auto all = in.session().transport->Call<v1::ListOpsResponse>(v1::ListOpsRequest(), {});
  v1::ListOpsResponse response;
  for (const v1::OpInfo& op : all.ops()) {
    if (op.name().find(in.Get("TEXT")) != std::string::npos) *response.add_ops() = op;
  }
  if (response.ops().empty()) throw NotFoundError(fmt::format("no op has '{}' in its name", in.Get("TEXT")));
  in.Shown(response);
  for (const v1::OpInfo& op : response.ops()) in.PrintLine(op.signature() + "\n    " + op.summary());
}

}  // namespace

CommandGroup TensorCommands() {
  return {
      .commands = {
          {"eval", "Compute values, and print them as NumPy does", {kOutputs, kFeed, kUpdate, kOut, kFormat}, Eval},
          {"explain",
           "Show a graph and the fused steps that compute it, with their times; nothing is updated",
           {kOutputs,
            kFeed,
            kUpdate,
            {.name = "--function", .help = "Explain this instead, with a --feed for each input", .value = "NAME"},
            {.name = "--graphviz", .help = "Print Graphviz's dot language instead of text"}},
           Explain},
          {"variable",
           "Create a variable",
           {kValue,
            kValueFile,
            kAs,
            {.name = "--dtype", .help = "Cast the value to this", .value = "DTYPE"},
            {.name = "--non-trainable", .help = "Mark it as not to be trained"}},
           CreateVariable},
          {"placeholder",
           "Create a tensor whose value each call feeds",
           {{"SHAPE", "Such as 2,3 or None,64, or () for a scalar", Occurs::kOnce},
            kAs,
            {.name = "--dtype", .help = "Default: float32", .value = "DTYPE"},
            {.name = "--sparse", .help = "It is fed sparse values"},
            {.name = "--no-history", .help = "The results of ops on it have no way back to it"}},
           CreatePlaceholder},
          {"define", "Name an expression, which reads its variables when evaluated", {kExpression, kAs}, Define},
          {"describe", "Show dtypes and shapes, without computing anything", {kExpression}, Describe},
          {"assign",
           "Give a variable a new value of the same shape and dtype",
           {{"NAME", "The variable", Occurs::kOnce}, kValue, kValueFile},
           Assign},
          {"release", "Drop names", {{"NAME", "What to drop", Occurs::kAtLeastOnce}}, Release},
          {"cast",
           "Define a tensor of another dtype",
           {kExpression, {"DTYPE", "Such as float64", Occurs::kOnce}, kAs},
           Cast},
          {"cast-to-floatx",
           "Convert a value to the session's floatx",
           {{"FILE", "The value", Occurs::kOnce}, kOut, kFormat},
           CastToFloatx},
          {"count-params", "Count elements", {kExpression}, CountParams},
          {"is-sparse", "Print True or False", {kExpression}, IsSparse},
          {"to-dense", "Define the dense form of a tensor", {kExpression, kAs}, ToDense},
          {"ops", "List the ops that expressions can call", {{"TEXT", "Only those with this in their names"}}, ListOps},
      }};
}

}  // namespace tensord::ctl
