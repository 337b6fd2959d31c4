#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/graph/codec.h"
#include "client/src/graph/courier.h"
#include "client/src/graph/graph_encoder.h"
#include "client/src/graph/term.h"
#include "client/src/transport/transport.h"
#include "tensord/session.h"

namespace tensord {
namespace internal {

// One request to a session, while it is filled in. `->` reaches its fields; `session`, `generation`, `nodes` and
// `max_response_bytes` are taken care of.
template <class Request>
class SessionCall {
 public:
  // Borrows `session`.
  explicit SessionCall(const RemoteSession& session, std::optional<Timeout> timeout = {})
      : courier_(*session.transport, OptionsFor(session, timeout)), graph_(session, courier_) {
    request_.set_session(session.name);
  }

  Request* operator->() { return &request_; }

  // The text for a field that holds an expression.
  std::string Add(const Expression& x) { return graph_.Add(TermOf(x)); }
  // The text for a field that holds a name.
  std::string NameOf(const Expression& x, std::string_view to_be) { return graph_.NameOf(*TermOf(x), to_be); }
  // Makes `name` mean the result of an op, in the expressions that are added later.
  void Let(const std::string& name, const Tensor& x) { graph_.Let(name, TermOf(x)); }

  // Makes `slot`, a part of the request, stand for `value`.
  void Place(const Array& value, v1::Tensor& slot) { courier_.Place(value, slot); }
  void PlaceHeldOrConstant(const Expression& x, v1::Tensor& slot) { graph_.PlaceHeldOrConstant(*TermOf(x), slot); }
  // For a request that takes a `value`, or else an `expression`.
  void SetValue(const Array& value) { Place(value, *request_.mutable_value()); }
  void SetValue(const Expression& x) {
    if (const auto* constant = std::get_if<Array>(&TermOf(x)->value)) {
      SetValue(*constant);
    } else {
      request_.set_expression(Add(x));
    }
  }

  void AddComputation(const std::vector<Expression>& outputs, const Updates& updates) {
    for (const Expression& output : outputs) request_.add_outputs(Add(output));
    for (const auto& [variable, value] : updates) {
      NewEntry(*request_.mutable_updates(), NameOf(variable, "updated"), "updated") = Add(value);
    }
  }

  void AddFeeds(const Feeds& feeds) { PlaceByName(feeds, *request_.mutable_feeds()); }

  void AddArguments(const std::vector<Array>& args, const Feeds& kwargs) {
    for (const Array& value : args) courier_.Place(value, *request_.add_args());
    PlaceByName(kwargs, *request_.mutable_kwargs());
  }

  // `route` is for a call of a function.
  template <class Response>
  Response Send(const auto&... route) {
    Seal();
    Response response;
    courier_.Send(request_, response, route...);
    return response;
  }

  // For a streaming RPC, which `send` runs on the finished request.
  void SendWith(const std::function<void(Request&)>& send) {
    Seal();
    courier_.Deliver([&] { send(request_); });
  }

 private:
  void Seal() {
    request_.set_generation(graph_.generation());
    if constexpr (requires { request_.nodes(); }) request_.mutable_nodes()->Swap(&graph_.nodes());
  }

  void PlaceByName(const Feeds& feeds, google::protobuf::Map<std::string, v1::Tensor>& slots) {
    for (const auto& [target, value] : feeds) courier_.Place(value, NewEntry(slots, NameOf(target, "fed"), "fed"));
  }

  Courier courier_;
  GraphEncoder graph_;
  Request request_;
};

// For a request that has no handles or arrays in it.
template <class Response, class Request>
Response CallSession(const RemoteSession& session, Request request, std::optional<Timeout> timeout = {}) {
  request.set_session(session.name);
  return session.transport->Call<Response>(request, OptionsFor(session, timeout));
}

template <class T>
T TheOnly(std::vector<T> results, std::string_view method) {
  if (results.size() != 1) {
    Refuse("the expression is a list of {} tensors; pick one with [0], or use {}All", results.size(), method);
  }
  return std::move(results.front());
}

// Names and their meanings, as SessionCall::Let takes them.
using Lets = std::vector<std::pair<std::string, Tensor>>;

// What evaluating `output` with `feeds` would give. Only the shapes and dtypes of the feeds are sent.
std::vector<TensorInfo> DescribeResults(const RemoteSession& session, const Expression& output, const Feeds& feeds,
                                        std::optional<Timeout> timeout = {}, const Lets& lets = {});

}  // namespace internal

template <class Request>
class Session::Call : public internal::SessionCall<Request> {
 public:
  explicit Call(const Session& session) : internal::SessionCall<Request>(*session.remote_, session.timeout_) {}
};

}  // namespace tensord
