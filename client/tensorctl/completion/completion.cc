#include "client/tensorctl/completion/completion.h"

#include <algorithm>
#include <span>

#include "client/tensorctl/completion/server_names.h"
#include "client/tensorctl/invoking/command_line.h"
#include "client/tensorctl/invoking/program.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/words.h"
#include "tensord/dtype.h"

namespace tensord::ctl {
namespace {

using Words = std::vector<std::string>;

constexpr auto kNowhere = std::string_view::npos;
constexpr Parameter kHelp{"--help", "Show the arguments"};

bool IsFlag(const Parameter& parameter) { return parameter.name.starts_with("--"); }

// How far the words before the last have come.
class Position {
 public:
  explicit Position(std::span<const std::string> words) {
    for (const std::string& word : words) Advance(word);
  }

  const CommandGroup* group = nullptr;
  const Command* command = nullptr;
  const Parameter* open_flag = nullptr;  // It waits for its value.
  Arguments flags;                       // With their values.

  std::vector<const Parameter*> Flags() const {
    std::vector<const Parameter*> known{&kHelp};
    for (const Parameter& flag : Tensorctl().flags) known.push_back(&flag);
    for (const Parameter& parameter : Parameters()) known.push_back(&parameter);
    std::erase_if(known, [](const Parameter* parameter) { return !IsFlag(*parameter); });
    return known;
  }

  const Parameter* FindFlag(std::string_view name) const {
    const auto known = Flags();
    const auto found = std::ranges::find(known, name, &Parameter::name);
    return found == known.end() ? nullptr : *found;
  }

  const Parameter* NextPositional() const {
    std::size_t skipped = 0;
    for (const Parameter& parameter : Parameters()) {
      if (IsFlag(parameter)) continue;
      const bool repeats = parameter.occurs == Occurs::kAnyNumber || parameter.occurs == Occurs::kAtLeastOnce;
      if (repeats || skipped++ == positionals_) return &parameter;
    }
    return nullptr;
  }

 private:
  std::span<const Parameter> Parameters() const {
    return command == nullptr ? std::span<const Parameter>() : command->parameters;
  }

  void Advance(const std::string& word) {
    if (open_flag != nullptr) {
      flags[std::exchange(open_flag, nullptr)->name] = {WithHomeExpanded(word)};
    } else if (word.starts_with("--")) {
      const std::size_t equals = word.find('=');
      const Parameter* flag = FindFlag(std::string_view(word).substr(0, equals));
      if (flag == nullptr) return;
      flags[flag->name];
      if (!flag->value.empty()) open_flag = flag;
      if (open_flag != nullptr && equals != kNowhere) Advance(word.substr(equals + 1));
    } else if (command != nullptr) {
      ++positionals_;
    } else {
      Enter(word);
    }
  }

  void Enter(std::string_view word) {
    for (const CommandGroup& each : Tensorctl().groups) {
      if (group == nullptr && !word.empty() && each.name == word) {
        group = &each;
        return;
      }
      const auto found = std::ranges::find(each.commands, word, &Command::name);
      if (found != each.commands.end() && (group == nullptr ? each.name.empty() : group == &each)) command = &*found;
    }
  }

  std::size_t positionals_ = 0;
};

std::vector<Candidate> CommandsOf(const CommandGroup& group) {
  std::vector<Candidate> names;
  for (const Command& command : group.commands) {
    names.push_back({std::string(command.name), std::string(command.summary)});
  }
  return names;
}

std::vector<Candidate> DTypes(const std::string& suffix) {
  std::vector<Candidate> names;
  for (int dtype = 0; dtype <= static_cast<int>(DType::kString); ++dtype) {
    names.push_back({.text = std::string(ToString(static_cast<DType>(dtype))), .suffix = suffix});
  }
  return names;
}

// Completes the name that `text` ends in, or within quotes an object's child or a dtype.
Completion CompleteExpression(std::string_view text, const ServerNames& server, bool with_ops) {
  const std::string masked = Masked(text);
  const auto is_quote = [](char c) { return c == '"' || c == '\''; };
  if (std::ranges::count_if(masked, is_quote) % 2 == 1) {
    const std::size_t quote = masked.find_last_of("\"'");
    Completion completion{.stem = std::string(text.substr(quote + 1))};
    const std::string closing(1, text[quote]);
    if (quote == 0 || text[quote - 1] != '[') {
      Offer(DTypes(closing), completion);
    } else {
      const std::size_t start = masked.find_last_of(" \t(,=+-*/@", quote) + 1;
      Offer(server.Children(std::string(text.substr(start, quote - 1 - start)), closing + "]"), completion);
    }
    return completion;
  }
  std::size_t start = text.size();
  while (start > 0 && (IsNameCharacter(text[start - 1]) || text[start - 1] == '.')) --start;
  if (text.substr(start).starts_with("ops.")) start += std::string_view("ops.").size();
  Completion completion{.stem = std::string(text.substr(start))};
  Offer(server.Names(with_ops ? "" : " "), completion);
  if (with_ops) Offer(server.Ops(), completion);
  return completion;
}

// The placeholder in the help says what a parameter takes.
Completion CompleteValue(const Parameter& parameter, std::string_view text, const Position& position) {
  const ServerNames server(position.flags);
  const std::string_view group = position.group == nullptr ? "" : position.group->name;
  std::string_view kind = IsFlag(parameter) ? parameter.value : parameter.name;
  if (const std::size_t equals = kind.find('='); equals != kNowhere) {
    const bool in_value = text.find('=') != kNowhere;
    if (!in_value) {
      Completion completion{.stem = std::string(text)};
      Offer(server.Names("="), completion);
      return completion;
    }
    kind.remove_prefix(equals + 1);
    text.remove_prefix(text.find('=') + 1);
  }
  const auto is = [&](std::initializer_list<std::string_view> kinds) { return std::ranges::count(kinds, kind) > 0; };

  Completion completion{.stem = std::string(text)};
  if (!parameter.choices.empty()) {
    for (const std::string_view choice : parameter.choices) Offer({{.text = std::string(choice)}}, completion);
  } else if (is({"FILE", "DATA", "INPUT", "FOLDER"}) || (kind == "PREFIX" && group == "checkpoint")) {
    completion.files = true;
  } else if (kind == "DTYPE") {
    Offer(DTypes(" "), completion);
  } else if (parameter.name == "--session" || (parameter.name == "NAME" && group == "session")) {
    Offer(server.Sessions(), completion);
  } else if (group == "file" && (parameter.name == "NAME" || kind == "PREFIX")) {
    Offer(server.Files(), completion);
  } else if (kind == "EXPR") {
    return CompleteExpression(text, server, /*with_ops=*/true);
  } else if (is({"NAME", "MODEL", "LAYER", "OBJECT", "CHILD", "VARIABLE", "OPTIMIZER", "STATUS", "TEMPLATE"}) &&
             !parameter.name.ends_with("-name") && parameter.name != "--as" && parameter.name != "--tenant") {
    return CompleteExpression(text, server, /*with_ops=*/false);
  }
  return completion;
}

}  // namespace

Words WordsSoFar(std::string_view line) {
  // The mark stands for what is yet to be typed, and shows whether that would be a word of its own.
  Words words;
  for (const Word& word : SplitWords(std::string(line) + '_')) words.push_back(word.text);
  if (words.empty() || !words.back().ends_with('_')) return {"#"};
  words.back().pop_back();
  return words;
}

Completion Complete(const Words& words) {
  const Position position({words.begin(), words.end() - 1});
  const std::string_view last = words.back();
  if (position.open_flag != nullptr) return CompleteValue(*position.open_flag, last, position);
  if (const std::size_t equals = last.find('='); last.starts_with("--") && equals != kNowhere) {
    const Parameter* flag = position.FindFlag(last.substr(0, equals));
    return flag == nullptr ? Completion() : CompleteValue(*flag, last.substr(equals + 1), position);
  }
  const Parameter* positional = position.NextPositional();
  const bool is_flag = last == "-" || last.starts_with("--");
  if (!is_flag && positional != nullptr) return CompleteValue(*positional, last, position);

  Completion completion{.stem = std::string(last)};
  if (is_flag || position.command != nullptr) {
    for (const Parameter* flag : position.Flags()) {
      Offer({{std::string(flag->name), std::string(flag->help)}}, completion);
    }
  } else {
    Offer(position.group == nullptr ? FirstWords() : CommandsOf(*position.group), completion);
  }
  return completion;
}

std::vector<Candidate> FirstWords() {
  std::vector<Candidate> words;
  for (const CommandGroup& group : Tensorctl().groups) {
    if (group.name.empty()) {
      std::ranges::move(CommandsOf(group), std::back_inserter(words));
    } else {
      words.push_back({std::string(group.name), std::string(group.summary)});
    }
  }
  return words;
}

void Offer(const std::vector<Candidate>& candidates, Completion& completion) {
  std::vector<Candidate>& offered = completion.candidates;
  for (const Candidate& candidate : candidates) {
    if (!candidate.text.starts_with(completion.stem)) continue;
    const auto place = std::ranges::lower_bound(offered, candidate.text, {}, &Candidate::text);
    if (place == offered.end() || place->text != candidate.text) {
      offered.insert(place, candidate);
    } else if (place->suffix != candidate.suffix) {
      place->suffix.clear();  // `cast` is a command and an op.
    }
  }
}

}  // namespace tensord::ctl
