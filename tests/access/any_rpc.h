#pragma once

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// Calls any RPC by its name, over plaintext and with any metadata. Messages are in Protocol Buffers' text format.
namespace tensord::testing {

using Metadata = std::vector<std::pair<std::string, std::string>>;

inline Metadata Bearer(const std::string& token) { return {{"authorization", "Bearer " + token}}; }

// Those of the services in proto/, such as "Eval".
std::vector<std::string> AllRpcNames();

struct Answer {
  std::string code;  // "OK", "NOT_FOUND".
  std::string text;  // The responses, or the error's message.

  friend bool operator==(const Answer&, const Answer&) = default;
};

std::ostream& operator<<(std::ostream& out, const Answer& answer);

// On the wire, every kind of RPC is a stream in both directions.
class AnyRpc {
 public:
  // `name` is one of AllRpcNames, or "Check" for the health service.
  AnyRpc(const std::string& address, const std::string& name, const Metadata& metadata);
  ~AnyRpc();

  // Throws std::invalid_argument if `request` is no request of this RPC.
  void Write(const std::string& request);
  std::optional<std::string> Read();
  // Closes the writing side, and reads what is left.
  Answer Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Someone who calls a server. For the Open Inference Protocol, a leading `session: 'NAME'` is sent as metadata.
struct Visitor {
  Answer Try(const std::string& name, const std::string& request = "") const;
  // The responses. Throws std::runtime_error, which fails the test, unless the call succeeds.
  std::string operator()(const std::string& name, const std::string& request = "") const;

  std::string address;
  Metadata metadata;
};

}  // namespace tensord::testing
