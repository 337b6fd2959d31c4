#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/invoking/command.h"

namespace tensord::ctl {

struct Program {
  std::string_view name;
  std::string_view version;
  std::string_view summary;
  std::string_view footer;
  std::vector<Parameter> flags;  // Every command takes them, before or after its name.
  std::vector<CommandGroup> groups;
};

struct CommandLine {
  const Command* command;  // Points into the Program.
  Arguments arguments;
};

// Returns nothing if it has answered --help or --version. Throws InvalidArgumentError if `words` are no command.
// Flags alone mean the `default_command`, if there is one.
std::optional<CommandLine> ParseCommandLine(const Program& program, std::span<const std::string> words,
                                            std::string_view default_command = "");

// For `words` that are only flags of the program. The environment gives the others.
Arguments ParseFlags(const Program& program, std::span<const std::string> words);

}  // namespace tensord::ctl
