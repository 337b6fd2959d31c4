#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What tensorctl can do, as data: command_line.cc derives the parser and the help from it, and completion/ its
// candidates.
namespace tensord::ctl {

class Invocation;

enum class Occurs : std::uint8_t { kOnce, kAtMostOnce, kAnyNumber, kAtLeastOnce };

struct Parameter {
  std::string_view name;  // "EXPR" is positional, "--feed" a flag.
  std::string_view help;
  Occurs occurs = Occurs::kAtMostOnce;
  std::string_view value;                     // What a flag takes, such as "NAME=FILE". A flag without one is a switch.
  std::string_view environment;               // The variable to fall back on.
  std::span<const std::string_view> choices;  // For completion, if it takes only these.
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;
  void (*run)(const Invocation&);
};

// Commands that share their first word, as `session create` and `session list` do. If `name` is empty they have none.
struct CommandGroup {
  std::string_view name;
  std::string_view summary;
  std::vector<Command> commands;
};

// The words that were given for each parameter. One that was left out has no entry.
using Arguments = std::map<std::string_view, std::vector<std::string>, std::less<>>;

CommandGroup TensorCommands();
CommandGroup FunctionCommands();
CommandGroup LayerCommands();
CommandGroup ModelCommands();
CommandGroup ObjectCommands();
CommandGroup CheckpointCommands();
CommandGroup FileCommands();
CommandGroup SessionCommands();
CommandGroup ConfigCommands();
CommandGroup UidCommands();
CommandGroup ShellCommands();

// Those of ModelCommands that train.
std::vector<Command> TrainingCommands();
// The one of ModelCommands that compares precisions.
Command CompareCommand();

}  // namespace tensord::ctl
