#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "client/src/transport/remote_session.h"
#include "tensord/argument.h"
#include "tensord/array.h"
#include "tensord/handle.h"

namespace tensord::internal {

// A function that is being traced on this thread, while this lives. The terms made meanwhile are part of its body.
class OpenBody {
 public:
  OpenBody();
  OpenBody(const OpenBody&) = delete;
  OpenBody& operator=(const OpenBody&) = delete;
  ~OpenBody();

  std::uint64_t id() const { return id_; }  // Never zero, and never used again.
  static bool IsOpen(std::uint64_t id);

 private:
  std::uint64_t id_;
};

// A node of the graph that handles build in this process. Terms never change, and share their children.
struct Term {
  // An expression for the server to parse; most often just a name.
  struct Text {
    std::string text;
  };
  // Its children are the positional arguments, then one for each keyword.
  struct OpCall {
    std::string op;
    std::vector<std::string> keywords;
    bool is_function = false;  // `op` is sent as it is: a function of the session, or `__call__`.
  };
  // Its children are the items; those of a slice are start, stop and step.
  enum class Sequence : std::uint8_t { kList, kTuple, kSlice };
  // Its child is the function's result.
  struct Subgraph {
    std::uint64_t body;
    std::uint32_t parameter_count;
  };
  struct Parameter {
    std::uint64_t body;
    std::uint32_t position;
  };
  // A value on the server, which is let go with the last copy of the pointer.
  struct Held {
    std::shared_ptr<const std::string> handle;
  };

  using Value = std::variant<NoneType, EllipsisType, bool, std::int64_t, std::uint64_t, double, std::string, Array,
                             Text, OpCall, Sequence, Subgraph, Parameter, Held>;

  // Without a `home`, the term belongs to the session of its first child that has one.
  explicit Term(Value content, std::vector<TermPtr> parts = {}, std::shared_ptr<const RemoteSession> home = nullptr,
                std::uint64_t home_generation = 0);
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;
  ~Term();

  Value value;
  std::vector<TermPtr> children;
  std::shared_ptr<const RemoteSession> session;
  std::uint64_t generation;  // If not zero, the term has a name that means something in this generation only.
  std::uint64_t body;        // If not zero, the id of the function that it was made in.
};

TermPtr MakeTerm(Term::Value value, std::vector<TermPtr> children = {});
TermPtr MakeCall(Term::OpCall call, const std::vector<Argument>& args, const std::vector<Keyword>& kwargs,
                 std::shared_ptr<const RemoteSession> home = nullptr, std::uint64_t home_generation = 0);
std::vector<TermPtr> TermsOf(const std::vector<Argument>& arguments);

}  // namespace tensord::internal
