// The commands for tensorctl's own shell, and for completion in others.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <sstream>

#include "client/src/base/file.h"
#include "client/src/base/refuse.h"
#include "client/tensorctl/completion/completion.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/invoking/program.h"
#include "client/tensorctl/shell/shell.h"
#include "completion_scripts.h"

namespace tensord::ctl {
namespace {

constexpr auto kShells = std::to_array<std::string_view>({"bash", "zsh", "fish"});
constexpr std::array kScripts{kBashScript, kZshScript, kFishScript};

void RunShell(const Invocation& in) {
  Shell shell(in);
  const bool has_file = in.Get("FILE", "-") != "-";
  if (!in.Has("FILE") && isatty(STDIN_FILENO) != 0) return shell.Interact();
  std::istringstream file(has_file ? internal::FileReader(in.Get("FILE")).Read(std::string::npos) : "");
  if (!shell.RunScript(has_file ? file : std::cin)) throw AlreadyReported();
}

// What the scripts read. A first line says whether `files`, `words` or `parts` of a word may come, and after a tab
// gives the stem. Each further line has a candidate, a tab and its summary.
void PrintCandidates(std::string_view line) {
  std::vector<std::string> words = WordsSoFar(line);
  if (words.size() == 1) return;
  words.erase(words.begin());
  const Completion completion = Complete(words);
  const bool whole = std::ranges::all_of(completion.candidates, [](const Candidate& c) { return c.suffix == " "; });
  std::cout << (completion.files ? "files" : whole ? "words" : "parts") << '\t' << completion.stem << '\n';
  for (const Candidate& candidate : completion.candidates) {
    // A bracket or a quote would need the quoting of each shell.
    std::cout << candidate.text << (candidate.suffix == "=" ? "=" : "") << '\t' << candidate.summary << '\n';
  }
}

void PrintCompletion(const Invocation& in) {
  const auto* shell = std::ranges::find(kShells, in.Get("SHELL"));
  if (shell == kShells.end()) {
    internal::Refuse("there is no completion for '{}'; use bash, zsh or fish", in.Get("SHELL"));
  }
  if (in.Has("--line")) return PrintCandidates(in.Get("--line"));
  std::cout << kScripts.at(shell - kShells.begin());
}

}  // namespace

CommandGroup ShellCommands() {
  return {.commands = {
              {"shell",
               "Read expressions, definitions and commands from the terminal or a script",
               {{"FILE", "A script. Default: standard input"}},
               RunShell},
              {"completion",
               "Print the script that completes tensorctl's arguments in a shell",
               {{.name = "SHELL", .help = "bash, zsh or fish", .occurs = Occurs::kOnce, .choices = kShells},
                {.name = "--line", .help = "For that script: print what may follow this", .value = "TEXT"}},
               PrintCompletion},
          }};
}

}  // namespace tensord::ctl
