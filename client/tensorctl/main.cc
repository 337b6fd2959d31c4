#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "client/tensorctl/invoking/command_line.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/invoking/program.h"

namespace tensord::ctl {
namespace {

void Run(const std::vector<std::string>& words) {
  const bool on_terminal = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  if (auto line = ParseCommandLine(Tensorctl(), words, /*default_command=*/on_terminal ? "shell" : "")) {
    line->command->run(Invocation(std::move(line->arguments)));
  }
}

}  // namespace
}  // namespace tensord::ctl

int main(int argc, char** argv) {
  return tensord::ctl::ReportingErrors("tensorctl: ", [&] { tensord::ctl::Run({argv + 1, argv + argc}); }) ? 0 : 1;
}
