#include "client/tensorctl/shell/statement.h"

#include <algorithm>
#include <array>
#include <functional>

#include "client/src/base/refuse.h"
#include "client/tensorctl/invoking/command_line.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/invoking/program.h"
#include "client/tensorctl/shell/binding.h"
#include "client/tensorctl/shell/error_report.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using Flags = std::vector<std::string>;

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kOperators = "+-*/%@&|^";

void PointingAtErrors(std::string_view line, std::span<const Word> words, const Arguments& arguments,
                      const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    ThrowError(error.code(), WithCaret(error.what(), line, words, arguments));
  }
}

// `name` is that of `NAME = COMMAND`, or empty.
void RunCommand(std::string_view line, const std::vector<Word>& words, Flags texts, std::string_view name = "") {
  for (const Word& word : words) texts.push_back(WithHomeExpanded(word.text));
  auto parsed = ParseCommandLine(Tensorctl(), texts);
  if (!parsed) return;
  const Command& command = *parsed->command;
  if (command.name == "shell") Refuse("this is the shell already");
  if (!name.empty()) {
    const auto as = std::ranges::find(command.parameters, "--as", &Parameter::name);
    if (as == command.parameters.end()) Refuse("'{}' makes nothing that could be named {}", command.name, name);
    parsed->arguments[as->name] = {std::string(name)};
  }
  PointingAtErrors(line, words, parsed->arguments, [&] { command.run(Invocation(parsed->arguments)); });
}

void RunExpression(std::string_view line, const Flags& flags) {
  const std::size_t flags_start = FlagsStart(line, 0);
  std::vector<Word> words{{.text = "eval"}};
  std::ranges::move(SplitWords(line, flags_start), std::back_inserter(words));
  words.push_back({.text = "--"});
  words.push_back(Word::Of(line, 0, flags_start));
  RunCommand(line, words, flags);
}

void RunAssignment(std::string_view line, const Assignment& assignment, const Invocation& in) {
  if (FlagsStart(line, assignment.value_start) != line.size()) {
    Refuse("a definition takes no flags; for the value in a file, write {} = variable --file FILE", assignment.target);
  }
  Word value = Word::Of(line, assignment.value_start);
  if (!assignment.operation.empty()) {
    Word whole{.end = line.size()};
    whole.Append(assignment.target, line.find(assignment.target));
    whole.Append(fmt::format(" {} (", assignment.operation), line.find(assignment.operation, assignment.target.size()));
    for (std::size_t i = 0; i < value.text.size(); ++i) whole.Append(value.text.substr(i, 1), value.origins[i]);
    whole.Append(")", line.size());
    value = whole;
  }
  PointingAtErrors(line, {&value, 1}, {{"EXPR", {value.text}}},
                   [&] { Bind(in, std::string(assignment.target), value.text); });
}

// The name of a layer, an object or a function has no value to print. Returns false for any other.
bool DescribeIfNoTensor(const std::string& name, const Flags& flags, const Invocation& in) {
  if (!IsName(name) || HasTensor(in, name)) return false;
  return std::ranges::any_of(std::array{"layer", "object", "function"}, [&](const char* group) {
    try {
      RunCommand(name, {{.text = group}, {.text = "describe"}, {.text = name}}, flags);
      return true;
    } catch (const Error&) {
      return false;
    }
  });
}

// A tensor may have a command's name: the first variable that is given none is called `variable`.
bool IsCommand(std::string_view text, const Invocation& in) {
  if (!StartsWithCommand(text)) return false;
  const std::string word(Trimmed(text));
  return !IsName(word) || !HasTensor(in, word);
}

}  // namespace

std::optional<Assignment> AssignmentIn(std::string_view line) {
  const std::string masked = Masked(line);
  const std::size_t start = std::min(masked.find_first_not_of(" \t"), masked.size());
  std::size_t end = start + NameLength(line.substr(start));
  if (end == start) return std::nullopt;
  while (end < masked.size() && masked[end] == '[' && masked.find(']', end) != kNowhere) {
    end = masked.find(']', end) + 1;
  }
  const std::size_t operation = masked.find_first_not_of(" \t", end);
  const std::size_t equals = masked.find_first_not_of(kOperators, operation);
  if (equals == kNowhere || masked[equals] != '=' || line.substr(equals).starts_with("==")) return std::nullopt;
  return Assignment{.target = line.substr(start, end - start),
                    .operation = line.substr(operation, equals - operation),
                    .value_start = equals + 1};
}

bool StartsWithCommand(std::string_view text) {
  const std::vector<Word> words = SplitWords(text);
  return !words.empty() && std::ranges::any_of(Tensorctl().groups, [&](const CommandGroup& group) {
    const std::string_view word = words.front().text;
    return group.name.empty() ? std::ranges::count(group.commands, word, &Command::name) > 0 : group.name == word;
  });
}

std::size_t FlagsStart(std::string_view line, std::size_t from) {
  const std::string masked = Masked(line);
  for (std::size_t at = masked.find(" --", from); at != kNowhere; at = masked.find(" --", at + 1)) {
    const std::string_view before = Trimmed(line.substr(from, at - from));
    const bool after_operand = !before.empty() && kOperators.find(before.back()) == kNowhere;
    if (after_operand && !HasOpenBrackets(before)) return at;
  }
  return line.size();
}

void RunStatement(std::string_view line, const Flags& flags) {
  const Invocation in(ParseFlags(Tensorctl(), flags));
  if (DescribeIfNoTensor(std::string(line), flags, in)) return;
  const std::optional<Assignment> assignment = AssignmentIn(line);
  if (!assignment) return IsCommand(line, in) ? RunCommand(line, SplitWords(line), flags) : RunExpression(line, flags);
  if (assignment->operation.empty() && IsCommand(line.substr(assignment->value_start), in)) {
    return RunCommand(line, SplitWords(line, assignment->value_start), flags, assignment->target);
  }
  RunAssignment(line, *assignment, in);
}

}  // namespace tensord::ctl
