#pragma once

#include <string>
#include <vector>

#include "client/tensorctl/completion/candidate.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"

namespace tensord::ctl {

// The candidates that only the server knows. There are none if it fails or is slow, since someone is typing.
class ServerNames {
 public:
  // `flags` and the environment lead to the server and the session.
  explicit ServerNames(const Arguments& flags);

  std::vector<Candidate> Sessions() const;
  std::vector<Candidate> Ops() const;
  std::vector<Candidate> Files() const;
  // Those of tensors, functions and objects.
  std::vector<Candidate> Names(const std::string& suffix) const;
  std::vector<Candidate> Children(const std::string& object, const std::string& suffix) const;

 private:
  template <class Response, class Request>
  Response Ask(const Request& request) const;

  Invocation in_;
};

}  // namespace tensord::ctl
