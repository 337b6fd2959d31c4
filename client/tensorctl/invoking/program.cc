#include "client/tensorctl/invoking/program.h"

#include <exception>
#include <iostream>

#include "client/tensorctl/invoking/invocation.h"
#include "tensord/error.h"

namespace tensord::ctl {

const Program& Tensorctl() {
  static const Program program{
      .name = "tensorctl",
      .version = TENSORD_VERSION,
      .summary = "Calls a tensord server. An EXPR is a name, or Python over keras.ops such as 'relu(x @ w + b)[:, 0]'.",
      .footer =
          "Values are read from .npy, .npz, JSON and CSV files, or from - for standard input. Options follow the "
          "name:\n"
          "  data.npz:MEMBER  data.json:KEY  FILE:dtype=DTYPE  FILE:shape=SHAPE  FILE:missing=NUMBER\n"
          "  data.csv:columns=LIST:lines=RANGE:separator=NAME:decimal=MARK:empty-rows=skip",
      .flags = GlobalFlags(),
      .groups = {TensorCommands(), FunctionCommands(), LayerCommands(), ModelCommands(), ObjectCommands(),
                 CheckpointCommands(), FileCommands(), SessionCommands(), ConfigCommands(), UidCommands(),
                 ShellCommands()},
  };
  return program;
}

bool ReportingErrors(std::string_view context, const std::function<void()>& work) {
  try {
    work();
    if (!std::cout.flush()) throw FailedPreconditionError("cannot write to standard output");
    return true;
  } catch (const AlreadyReported&) {
    return false;
  } catch (const Error& error) {
    std::cerr << context << ToString(error.code()) << ": " << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << context << error.what() << '\n';
  }
  return false;
}

}  // namespace tensord::ctl
