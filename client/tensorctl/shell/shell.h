#pragma once

#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/invoking/invocation.h"

namespace tensord::ctl {

// Runs line after line, each with the flags that the shell itself was given.
class Shell {
 public:
  explicit Shell(const Invocation& in);

  // On the terminal, until Ctrl-D.
  void Interact();
  // Stops at the first failure, which it reports, and returns whether there was none.
  bool RunScript(std::istream& script);

 private:
  // `context` goes before an error. Returns whether it succeeded.
  bool Run(std::string_view line, const std::string& context);
  bool RunApart(std::string_view line, const std::string& context) const;
  bool Use(const std::string& session, const std::string& context);

  std::vector<std::string> flags_;
  std::string session_;
  bool done_ = false;
};

}  // namespace tensord::ctl
