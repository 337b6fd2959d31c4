// The commands for functions.

#include <string>
#include <vector>

#include "client/src/graph/session_call.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/inputs.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/invoking/results.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

using internal::SessionCall;

constexpr Parameter kFunction{"NAME", "The function: a name, or a path such as m[\"generate\"]", Occurs::kOnce};

void PrintFunction(const Invocation& in, const FunctionInfo& function) {
  std::vector<Row> rows{{"function", function.name}};
  const auto add = [&](const std::string& role, const TensorInfo& tensor) {
    rows.push_back({role, tensor.name, std::string(ToString(tensor.dtype)), ToString(tensor.shape)});
    if (tensor.sparse) rows.back().emplace_back("sparse");
  };
  for (const TensorInfo& input : function.inputs) add("input", input);
  for (const TensorInfo& output : function.outputs) add("output", output);
  for (const std::string& variable : function.updates) rows.push_back({"update", variable});
  in.Print(Table(rows));
}

void CreateFunction(const Invocation& in) {
  SessionCall<v1::CreateFunctionRequest> call(in.session());
  call->set_name(in.Get("--as"));
  for (const std::string& input : in.GetAll("--input")) call->add_inputs(input);
  call.AddComputation(OutputsOf(in), UpdatesOf(in));
  PrintFunction(in, internal::Decode(in.Shown(call.Send<v1::CreateFunctionResponse>()).function()));
}

void DescribeFunction(const Invocation& in) {
  v1::DescribeFunctionRequest request;
  request.set_name(in.Get("NAME"));
  PrintFunction(in, internal::Decode(in.Call<v1::DescribeFunctionResponse>(request).function()));
}

void Call(const Invocation& in) {
  const FunctionInfo function = FindFunction(in, in.Get("NAME"));
  CheckDeliverable(in, function.outputs);
  const auto [args, kwargs] = ReadCallInputs(in, function, in.GetAll("FILE"));

  SessionCall<v1::CallRequest> call(in.session());
  call->set_function(function.name);
  call.AddArguments(args, kwargs);
  call->set_request_id(in.Get("--request-id"));
  call->set_raw(WantsRaw(in));
  const internal::CallRoute route{.has_updates = !function.updates.empty(),
                                  .is_model = args.size() > 1 && IsModel(in, function.name)};
  auto response = in.Shown(call.Send<v1::CallResponse>(route));
  if (WantsRaw(in)) Deliver(in, internal::DecodeAll(*response.mutable_values()));
}

}  // namespace

CommandGroup FunctionCommands() {
  return {"function",
          "Create, describe and call functions",
          {
              {"create",
               "Name outputs and updates, to be computed from inputs",
               {kOutputs,
                {"--input", "A placeholder, or another tensor to cut the graph at", Occurs::kAnyNumber, "NAME"},
                kUpdate,
                {.name = "--as", .help = "The function's name. Default: a generated one", .value = "NAME"}},
               CreateFunction},
              {"describe", "Show a function's inputs, outputs and updates", {kFunction}, DescribeFunction},
              {"call",
               "Run a function, and print its outputs",
               {kFunction,
                {"FILE", "A file for each of the first inputs, or one table with a column for each, by name",
                 Occurs::kAnyNumber},
                kFeed,
                kOut,
                kFormat,
                {.name = "--request-id", .help = "A repeat with the same id updates nothing", .value = "ID"}},
               Call},
          }};
}

}  // namespace tensord::ctl
