#include <exception>
#include <iostream>
#include <span>
#include <utility>

#include "client/tensorctl/command.h"
#include "client/tensorctl/command_line.h"
#include "client/tensorctl/invocation.h"
#include "tensord/error.h"

namespace tensord::ctl {
namespace {

void Run(std::span<char* const> words) {
  const Program program{
      .name = "tensorctl",
      .version = TENSORD_VERSION,
      .summary = "Calls a tensord server. An EXPR is a name, or Python over keras.ops such as 'relu(x @ w + b)[:, 0]'.",
      .flags = GlobalFlags(),
      .groups = {TensorCommands(), FunctionCommands(), LayerCommands(), ModelCommands(), ObjectCommands(),
                 CheckpointCommands(), FileCommands(), SessionCommands(), ConfigCommands(), UidCommands()},
  };
  if (auto line = ParseCommandLine(program, words)) line->command->run(Invocation(std::move(line->arguments)));
  if (!std::cout.flush()) throw FailedPreconditionError("cannot write to standard output");
}

}  // namespace
}  // namespace tensord::ctl

int main(int argc, char** argv) {
  try {
    tensord::ctl::Run(std::span(argv, argc).subspan(1));
    return 0;
  } catch (const tensord::Error& error) {
    std::cerr << "tensorctl: " << ToString(error.code()) << ": " << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "tensorctl: " << error.what() << '\n';
  }
  return 1;
}
