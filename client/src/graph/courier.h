#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "client/src/transport/stream.h"
#include "client/src/transport/transport.h"
#include "tensord/array.h"
#include "tensord/error.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::internal {

// What a call of a function depends on besides its request.
struct CallRoute {
  bool has_updates = false;
  bool is_model = false;                      // As an op, a model takes several inputs in one list.
  std::unique_ptr<Stream>* stream = nullptr;  // If given, the CallStream to use. It is opened and dropped as needed.
};

// Gets one request to its session and the response back, whatever the size of their tensors. An array that does not fit
// in the request is staged: the server holds it for as long as a stream of this object is open.
class Courier {
 public:
  // Borrows `transport` and the session's name.
  Courier(const Transport& transport, const CallOptions& options) : transport_(transport), options_(options) {}
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier();

  // Send will fill in `slot`, a part of its request, so that it stands for `value`.
  void Place(const Array& value, v1::Tensor& slot) { parcels_.push_back({value, &slot}); }

  template <class Request, class Response>
  void Send(Request& request, Response& response) {
    SendWithin(kMostInline, request, response);
  }

  // A large value is uploaded straight into its variable.
  void Send(v1::CreateVariableRequest& request, v1::CreateVariableResponse& response);
  void Send(v1::AssignRequest& request, v1::AssignResponse& response);

  // Large results are downloaded, if they are asked for raw and nothing is updated or kept.
  void Send(v1::EvalRequest& request, v1::EvalResponse& response);
  void Send(v1::CallRequest& request, v1::CallResponse& response, const CallRoute& route);

  // Fills in the slots and leaves the sending to `send`, which is called again if the request was too large or the
  // server lacked what was staged.
  void Deliver(const std::function<void()>& send) { Deliver(kMostInline, send); }

 private:
  static constexpr std::size_t kMostInline = std::size_t{128} << 20;

  struct Parcel {
    Array value;
    v1::Tensor* slot;
  };

  // At most `room` bytes go inline.
  void Deliver(std::size_t room, const std::function<void()>& send);
  void Pack(std::size_t room);
  void Stage(std::span<const Parcel> parcels);
  bool MayFitIfStaged(const ResourceExhaustedError& error) const;
  bool IsAboutAHandle(const Error& error) const;

  template <class Request, class Response>
  void SendWithin(std::size_t room, Request& request, Response& response) {
    Deliver(room, [&] { response = transport_.Call<Response>(request, options_); });
  }
  // The array that is the request's `value`, if that is too large to go inline.
  template <class Request>
  const Array* LargeValue(const Request& request) const;
  template <class Request, class Response, class Exchange>
  void Compute(Request& request, Response& response, const CallRoute& route, const Exchange& exchange);

  const Transport& transport_;
  CallOptions options_;
  std::vector<Parcel> parcels_;
  std::unique_ptr<Stream> staging_;
};

}  // namespace tensord::internal
