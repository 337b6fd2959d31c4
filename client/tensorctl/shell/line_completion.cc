#include "client/tensorctl/shell/line_completion.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "client/tensorctl/shell/child_process.h"
#include "client/tensorctl/shell/statement.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::vector<Candidate> FilesStartingWith(const std::string& stem) {
  const std::string folder = stem.substr(0, stem.rfind('/') + 1);
  const std::string start = stem.substr(folder.size());
  std::vector<Candidate> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : WithHomeExpanded(folder), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(start) || (start.empty() && name.starts_with('.'))) continue;
    files.push_back({.text = folder + name, .suffix = entry.is_directory(ignored) ? "/" : " "});
  }
  return files;
}

// As the words of a command line.
Completion CompleteStatement(std::string_view line, Words words) {
  const auto add = [&](const Words& more) { words.insert(words.end(), more.begin(), more.end()); };
  const Words typed = WordsSoFar(line);
  if (typed.size() == 2 && typed.front() == "use") {
    add({"--session", typed.back()});
    return Complete(words);
  }
  if (typed.size() > 1 && typed.front() == "help") line.remove_prefix(SplitWords(line).front().end);
  const auto assignment = AssignmentIn(line);
  if (assignment) line.remove_prefix(assignment->value_start);
  if (WordsSoFar(line).size() > 1 && StartsWithCommand(line)) {
    add(WordsSoFar(line));
    return Complete(words);
  }

  // The first word may start a command or an expression, unless it has a hyphen as in `count-params`.
  Completion first{.stem = std::string(line.substr(std::min(line.find_first_not_of(" \t"), line.size())))};
  Offer(FirstWords(), first);
  if (!assignment) Offer({{.text = "use"}, {.text = "help"}, {.text = "exit", .suffix = ""}}, first);

  const std::size_t flags_start = FlagsStart(line, 0);
  add({"eval", " " + std::string(line.substr(0, flags_start))});
  if (flags_start < line.size()) add(WordsSoFar(line.substr(flags_start)));
  Completion completion = Complete(words);
  if (first.stem == completion.stem) Offer(completion.candidates, first);
  return first.candidates.empty() ? completion : first;
}

std::string Encoded(const Completion& completion) {
  std::string text = completion.stem + '\0';
  for (const Candidate& candidate : completion.candidates) text += candidate.text + '\0' + candidate.suffix + '\0';
  return text;
}

Completion Decoded(const std::string& text) {
  std::istringstream fields(text);
  Completion completion;
  std::getline(fields, completion.stem, '\0');
  for (Candidate each; std::getline(fields, each.text, '\0') && std::getline(fields, each.suffix, '\0');) {
    completion.candidates.push_back(each);
  }
  return completion;
}

}  // namespace

Completion CompleteLine(std::string_view line, const Words& flags) {
  return Decoded(ComputeInChild([&] {
    Completion completion = CompleteStatement(line, flags);
    if (completion.files) Offer(FilesStartingWith(completion.stem), completion);
    return Encoded(completion);
  }));
}

}  // namespace tensord::ctl
