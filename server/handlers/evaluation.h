#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/ops/computation.h"
#include "core/session/editor.h"
#include "core/session/scope.h"
#include "server/handlers/request_graph.h"
#include "server/handlers/result_keeper.h"
#include "tensord/v1/tensor.pb.h"

// The parts of a request that computes: feeds in, outputs and updates, values out.
namespace tensord::server {

using Feeds = google::protobuf::Map<std::string, v1::Tensor>;
using Expressions = google::protobuf::RepeatedPtrField<std::string>;
using Updates = google::protobuf::Map<std::string, std::string>;
using Values = google::protobuf::RepeatedPtrField<v1::Tensor>;

// Errors name the feed.
core::AnyTensor DecodeFeed(const core::Scope& scope, std::string_view name, const v1::Tensor& message,
                           core::DType default_dtype);
void DecodeFeeds(core::Scope& scope, const Feeds& feeds);

// With neither outputs nor updates, the last node is the output.
core::Computation DecodeComputation(core::Scope& scope, RequestGraph& graph, const Expressions& outputs,
                                    const Updates& updates);

// Decodes the feeds of an Eval, and gives what it computes, with the updates of stateful layers. A request that is
// all text is expanded only the first time that it is sent with feeds of those types.
std::shared_ptr<const core::Computation> DecodeEvaluation(core::Scope& scope, const v1::EvalRequest& request);

struct ResponseForm {
  bool raw;
  uint64_t max_bytes;  // 0 for the default.
  ResultKeeper& keeper;
};

// Computes, encodes the outputs, and makes the updates through `editor`, which may be null if there are none.
void Respond(core::Scope& scope, core::Editor* editor, const core::Computation& computation, ResponseForm form,
             Values& values);

// For a write whose response has no limit that a request can raise. Throws core::Error(kResourceExhausted) if a stock
// client could not receive it, and so could not tell that the write was made.
void CheckDeliverable(const google::protobuf::MessageLite& response);

// These two also update the states of the layers that the value needs.
core::AnyTensor EvaluateInWrite(const core::Scope& scope, core::Editor& editor, const core::Symbol& tensor);
void AssignVariable(core::Scope& scope, core::Editor& editor, const core::Symbol& variable,
                    const core::Argument& value);

}  // namespace tensord::server
