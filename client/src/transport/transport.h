#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "client/src/base/random_name.h"
#include "client/src/transport/access.h"
#include "client/src/transport/backoff.h"
#include "tensord/client.h"
#include "tensord/timeout.h"

namespace google::protobuf {
class Message;
}

namespace grpc {
class Channel;
}

namespace tensord::v1 {
class ClearSessionRequest;
class DeleteFilesRequest;
class DeleteSessionRequest;
class EvalRequest;
class EvaluateModelRequest;
class ReleaseRequest;
}  // namespace tensord::v1

namespace tensord::internal {

inline constexpr std::string_view kDefaultSession = "default";
// A server that has stopped answering should not hold up a destructor for long.
inline constexpr Timeout kLongestCleanUp = std::chrono::seconds(5);

struct CallOptions {
  std::string_view session;        // Sent as metadata, for proxies to route by. Empty if the call concerns none.
  std::optional<Timeout> timeout;  // The client's own if absent.
  // Whether a write gets a request id. An ephemeral session would keep the answers in memory for ten minutes.
  bool wants_id = true;
  bool reads_only = false;  // For a request that does not show this itself.
};

// The way to a server. It and Stream make all the calls, and hide gRPC from their users. Any thread may use it.
class Transport {
 public:
  Transport(std::string_view address, const ClientOptions& options);

  const std::string& address() const { return address_; }
  Timeout timeout() const { return timeout_; }
  // Whether a session's name surely means the same session through both. Other credentials may be another tenant's.
  bool SharesSessionsWith(const Transport& other) const {
    return address_ == other.address_ && access_->credentials() == other.access_->credentials();
  }

  // Calls the RPC that takes `request`; each has a request type of its own. A paged one is called until its last page,
  // and the pages are joined into one response. Throws an Error with the status of a call that fails, once retries have
  // not helped. A write is given a request id.
  template <class Response>
  Response Call(auto&& request, const CallOptions& options) const {
    using Request = std::remove_cvref_t<decltype(request)>;
    Response response;
    if constexpr (requires { request.page_token(); }) {
      FetchPages(request, response, options);
    } else if constexpr (kIsOneOf<Request, v1::DeleteSessionRequest>) {
      // Without an id, even for an ephemeral session, a repeat could delete one that was made anew.
      Exchange(request, response, Identify(request, {}), options, /*means_done=*/StatusCode::kNotFound);
    } else if constexpr (kIsOneOf<Request, v1::ClearSessionRequest, v1::DeleteFilesRequest, v1::ReleaseRequest>) {
      FreeMemory(request, response, options);
    } else {
      Exchange(request, response, Identify(request, options), options);
    }
    return response;
  }

  // Gives a request or an upload's header a request id, if it needs one, and says what repeating it would do.
  template <class Request>
  Effect Identify(Request& request, const CallOptions& options) const {
    if constexpr (requires { request.request_id(); }) {
      bool reads = options.reads_only || kIsOneOf<Request, v1::EvaluateModelRequest>;
      if constexpr (kIsOneOf<Request, v1::EvalRequest>) reads = request.updates().empty();
      // What looks like a read writes if it calls a stateful layer. Otherwise the server ignores its id.
      const bool generates =
          (options.wants_id || reads) && retry_.generate_request_ids && retry_.max_wait > Timeout::zero();
      if (generates && request.request_id().empty()) request.set_request_id(RandomName(""));
      if (!reads) return request.request_id().empty() ? Effect::kEachTime : Effect::kOnce;
    }
    return Effect::kNone;
  }

  // Runs `attempt`, which uses a Stream, and again after each Setback that the policy and `effect` allow.
  void Retry(Effect effect, const CallOptions& options, const std::function<void()>& attempt) const;
  // The same for long work that goes on where it was. `attempt` calls its argument whenever a part is done for good,
  // and the policy's waits start afresh.
  void Resume(Effect effect, const CallOptions& options,
              const std::function<void(const std::function<void()>&)>& attempt) const;

 private:
  friend class Stream;

  static constexpr int kPageSize = 1000;

  template <class Request, class... Requests>
  static constexpr bool kIsOneOf = (std::is_same_v<Request, Requests> || ...);

  static std::string& NextPageToken(auto& page) {
    if constexpr (requires { page.status(); }) {
      return *page.mutable_status()->mutable_next_page_token();
    } else {
      return *page.mutable_next_page_token();
    }
  }

  template <class Request, class Response>
  void FetchPages(Request request, Response& all, const CallOptions& options) const {
    if constexpr (requires { request.page_size(); }) request.set_page_size(kPageSize);
    do {
      Response page;
      Exchange(request, page, Effect::kNone, options);
      request.set_page_token(std::exchange(NextPageToken(page), {}));
      // All pages of a session come from one generation of it.
      if constexpr (requires { page.session().generation(); }) request.set_generation(page.session().generation());
      all.MergeFrom(page);
    } while (!request.page_token().empty());
  }

  // These calls are the way out of a full memory, which may have no room for the receipt of a request id.
  void FreeMemory(auto& request, google::protobuf::Message& response, const CallOptions& options) const {
    try {
      Exchange(request, response, Identify(request, options), options);
    } catch (const Overload&) {
      throw;
    } catch (const ResourceExhaustedError&) {
      if (request.request_id().empty()) throw;
      request.clear_request_id();
      Exchange(request, response, Effect::kEachTime, options);
    }
  }

  Timeout TimeoutOf(const CallOptions& options) const;
  // A failure with the code `means_done` is success, if an earlier attempt may have been applied.
  void Exchange(const google::protobuf::Message& request, google::protobuf::Message& response, Effect effect,
                const CallOptions& options, std::optional<StatusCode> means_done = {}) const;
  void RetryUntil(std::chrono::system_clock::time_point deadline, Backoff& backoff,
                  const std::function<void()>& attempt) const;

  std::string address_;
  Timeout timeout_;
  RetryPolicy retry_;
  std::shared_ptr<const Access> access_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace tensord::internal
