#include "client/tensorctl/invoking/command_line.h"

#include <CLI/CLI.hpp>

#include <string>

#include "client/src/base/refuse.h"

namespace tensord::ctl {
namespace {

// CLI11 would take the expression `-x` for a flag, and split `[a, b]` at its comma. A space in front stops both.
// It wants the words last first.
std::vector<std::string> Shielded(std::span<const std::string> words) {
  std::vector<std::string> shielded;
  bool flags_ended = false;
  for (const std::string& word : words) {
    const bool flag = !flags_ended && (word.starts_with("--") || word == "-h");
    if (flag && word == "--") {
      flags_ended = true;
    } else {
      shielded.push_back(!flag && word.find_first_of("-[") == 0 ? " " + word : word);
    }
  }
  return {shielded.rbegin(), shielded.rend()};
}

std::string Unshielded(const std::string& word) {
  return word.starts_with(" -") || word.starts_with(" [") ? word.substr(1) : word;
}

void AddParameter(CLI::App& app, const Parameter& parameter, Arguments& arguments) {
  const std::string name(parameter.name);
  const std::string help(parameter.help);
  const bool positional = !name.starts_with("--");
  if (!positional && parameter.value.empty()) {
    app.add_flag_callback(name, [&] { arguments[parameter.name]; }, help);
    return;
  }
  const auto keep = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words) arguments[parameter.name].push_back(Unshielded(word));
    return true;
  };
  CLI::Option& option = *app.add_option(name, CLI::callback_t(keep), help);
  option.type_name(std::string(parameter.value))->envname(std::string(parameter.environment));
  option.required(parameter.occurs == Occurs::kOnce || parameter.occurs == Occurs::kAtLeastOnce);
  if (parameter.occurs == Occurs::kAnyNumber || parameter.occurs == Occurs::kAtLeastOnce) {
    option.expected(1, -1)->allow_extra_args(positional);
  } else {
    option.take_last();
  }
}

void AddGroup(CLI::App& app, const CommandGroup& group, CommandLine& parsed) {
  CLI::App* parent = &app;
  if (!group.name.empty()) parent = app.add_subcommand(std::string(group.name), std::string(group.summary));
  for (const Command& command : group.commands) {
    CLI::App& leaf = *parent->add_subcommand(std::string(command.name), std::string(command.summary));
    leaf.callback([&] { parsed.command = &command; });
    for (const Parameter& parameter : command.parameters) AddParameter(leaf, parameter, parsed.arguments);
  }
}

// The words of the command, as far as they were understood.
std::string Understood(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return app.get_name() + (chosen.empty() ? "" : " " + Understood(*chosen.front()));
}

}  // namespace

std::optional<CommandLine> ParseCommandLine(const Program& program, std::span<const std::string> words,
                                            std::string_view default_command) {
  CommandLine parsed{};
  CLI::App app(std::string(program.summary), std::string(program.name));
  app.set_version_flag("--version", fmt::format("{} {}", program.name, program.version));
  app.footer(std::string(program.footer));
  app.fallthrough()->require_subcommand(0, 1);  // Subcommands inherit both.
  for (const Parameter& flag : program.flags) AddParameter(app, flag, parsed.arguments);
  for (const CommandGroup& group : program.groups) AddGroup(app, group, parsed);

  try {
    app.parse(Shielded(words));
    if (app.get_subcommands().empty() && !default_command.empty()) {
      std::vector<std::string> with_command(words.begin(), words.end());
      with_command.emplace_back(default_command);
      return ParseCommandLine(program, with_command);
    }
    if (parsed.command == nullptr) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ExtrasError&) {
    internal::Refuse("'{}' was not expected; see '{} --help'", Unshielded(app.remaining(true).at(0)), Understood(app));
  } catch (const CLI::ParseError& error) {
    internal::Refuse("{}; see '{} --help'", error.what(), Understood(app));
  }
  return parsed;
}

Arguments ParseFlags(const Program& program, std::span<const std::string> words) {
  Arguments arguments;
  CLI::App app;
  for (const Parameter& flag : program.flags) AddParameter(app, flag, arguments);
  app.parse(Shielded(words));
  return arguments;
}

}  // namespace tensord::ctl
