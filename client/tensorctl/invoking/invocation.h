#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/src/graph/term.h"
#include "client/src/transport/transport.h"
#include "client/tensorctl/formats/reader.h"
#include "client/tensorctl/invoking/command.h"

namespace tensord::ctl {

// The flags that Invocation itself acts on.
std::vector<Parameter> GlobalFlags();

// What a running command has: its arguments, the server and standard output.
//
// Commands speak in the API's messages rather than through Session, because --json shows those messages.
class Invocation {
 public:
  explicit Invocation(Arguments arguments) : arguments_(std::move(arguments)) {}

  bool Has(std::string_view parameter) const { return arguments_.contains(parameter); }
  std::string Get(std::string_view parameter, std::string_view otherwise = "") const;
  std::span<const std::string> GetAll(std::string_view parameter) const;

  bool json() const { return Has("--json"); }
  // That of --session. gRPC starts only when this is first asked for.
  const internal::RemoteSession& session() const;
  // The same command, but on another session.
  Invocation On(internal::RemoteSession session) const;

  // As ReadValue. Tables with the same names in their headers get the order of the first that is read.
  Array Read(std::string_view file, const std::function<Destination()>& destination) const {
    return ReadValue(file, destination, pairing_);
  }
  // As ReadValues.
  std::vector<Array> ReadAll(std::string_view file, const std::function<Destinations()>& destinations) const {
    return ReadValues(file, destinations, pairing_);
  }

  // Sends `request`, to the session of --session unless it names one, and fetches all pages. With --json it prints
  // the response.
  template <class Response, class Request>
  Response Call(Request request) const {  // NOLINT(performance-unnecessary-value-param): most requests are changed.
    internal::CallOptions options;
    if constexpr (requires { request.session(); }) {
      if (request.session().empty()) request.set_session(session().name);
      options.session = request.session();
    }
    return Shown(session().transport->Call<Response>(request, options));
  }

  // With --json, prints `response` on its way through.
  template <class Response>
  Response Shown(Response response) const {
    if (json()) PrintJson(response);
    return response;
  }

  // Writes the form for people, which --json leaves out.
  void Print(std::string_view text) const;
  void PrintLine(const std::string& line) const { Print(line + '\n'); }
  // On standard error, with --json too.
  static void Warn(std::string_view warning);

 private:
  static void PrintJson(const google::protobuf::Message& response);

  Arguments arguments_;
  mutable std::optional<internal::RemoteSession> session_;
  mutable ColumnPairing pairing_;
};

}  // namespace tensord::ctl
