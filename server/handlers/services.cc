#include "server/handlers/services.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "server/handlers/call.h"
#include "server/handlers/checkpoint_handlers.h"
#include "server/handlers/exchange.h"
#include "server/handlers/file_handlers.h"
#include "server/handlers/function_handlers.h"
#include "server/handlers/inference_handlers.h"
#include "server/handlers/model_handlers.h"
#include "server/handlers/object_handlers.h"
#include "server/handlers/session_handlers.h"
#include "server/handlers/tensor_handlers.h"
#include "server/handlers/training_handlers.h"
#include "server/handlers/transfer_handlers.h"

namespace tensord::server {
namespace {

// The first of these ways to get a request, and to give a response, is for one message, and the second for a stream.

template <class Parameter>
struct Input;

template <class Request>
struct Input<const Request&> {
  using Message = Request;
  static constexpr bool kStreams = false;

  explicit Input(Exchange& exchange) {
    if (!exchange.Receive(request)) throw core::InvalidArgument("the call ended without a request; send one");
  }
  const Request& argument() const { return request; }

  Request request;
};

template <class Request>
struct Input<Receiver<Request>> {
  using Message = Request;
  static constexpr bool kStreams = true;

  bool operator()(Request& request) const {
    request = Request();  // Clearing it would keep its memory.
    return exchange.Receive(request);
  }
  const Input& argument() const { return *this; }

  Exchange& exchange;
};

template <class Parameter>
struct Output;

template <class Response>
struct Output<Response&> {
  using Message = Response;
  static constexpr bool kStreams = false;

  Response& argument() { return response; }

  Exchange& exchange;
  Response response;
};

template <class Response>
struct Output<Sender<Response>> {
  using Message = Response;
  static constexpr bool kStreams = true;

  void operator()(Response&& response) const { exchange.Send(std::move(response)); }
  const Output& argument() const { return *this; }

  Exchange& exchange;
};

// Gives `handler` to the RPC that has its types.
template <class In, class Out>
void Register(std::vector<Method>& methods, Writes writes, void (*handler)(const Call&, In, Out)) {
  const auto method = std::ranges::find_if(methods, [](const Method& candidate) {
    const RpcInfo& rpc = candidate.rpc;
    return rpc.request == Input<In>::Message::descriptor() && rpc.client_streams == Input<In>::kStreams &&
           rpc.response == Output<Out>::Message::descriptor() && rpc.server_streams == Output<Out>::kStreams;
  });
  if (method == methods.end()) throw std::logic_error("a handler fits no RPC");
  method->writes = writes;
  method->run = [handler](const Call& call, Exchange& exchange) {
    Output<Out> output{exchange};
    if constexpr (Input<In>::kStreams || Output<Out>::kStreams) {
      handler(call, Input<In>{exchange}.argument(), output.argument());
    } else {
      // Nothing has left yet, so one that runs out of memory because of others can start again.
      const Input<In> input{exchange};
      core::Borrower::WithRoom(call.resources().memory, 0, [&] {
        typename Output<Out>::Message response;
        handler(call, input.argument(), response);
        output.response = std::move(response);
      });
    }
    if constexpr (!Output<Out>::kStreams) exchange.Send(std::move(output.response));
  };
}

}  // namespace

std::vector<Method> ListMethods() {
  std::vector<Method> methods;
  for (const RpcInfo& rpc : ListRpcs()) methods.push_back({.rpc = rpc});
  const auto add = [&](Writes writes, auto*... handlers) { (Register(methods, writes, handlers), ...); };

  add(Writes::kAlways,                                                                                    //
      CreateSession, DeleteSession, ClearSession, GetUid, ResetUids, UpdateConfig,                        //
      CreateVariable, CreatePlaceholder, Define, Cast, ToDense, Assign, Release, CreateFunction, Upload,  //
      UploadFile, DeleteFiles,                                                                            //
      CreateObject, NameObject, Attach, Detach, AddVariable, AddSlot, RunInitializers,                    //
      SaveCheckpoint, RestoreCheckpoint, CreateFrozenSaver, ExpectPartial, InitializeOrRestore,
      CancelDeferredRestores,  //
      CreateLayer, CreateModel, CreateTracedModel, LoadModel, LoadWeights, SetTrainable, ResetStates, CompileModel,
      TrainOnBatch, Fit);
  add(Writes::kNotAlways,                        //
      ListSessions, DescribeSession, GetConfig,  //
      Describe, CastToFloatx, CountParams, IsSparse, Eval, DescribeFunction, CallFunction, CallStream, Download, Hold,
      ListOps, Explain,                                             //
      DownloadFile, ListFiles,                                      //
      DescribeObject, ListObjects, GatherInitializers,              //
      LatestCheckpoint, ObjectMetadata, GetLoadStatus, AssertLoad,  //
      SaveModel, DescribeLayer, EvaluateModel);
  add(Writes::kNotAlways, ServerLive, ServerReady, ServerMetadata, ModelReady, ModelMetadata, ModelInfer);

  for (const Method& method : methods) {
    if (!method.run) throw std::logic_error(fmt::format("{} has no handler", method.rpc.method));
  }
  return methods;
}

}  // namespace tensord::server
