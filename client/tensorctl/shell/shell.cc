#include "client/tensorctl/shell/shell.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <langinfo.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "client/src/graph/session_call.h"
#include "client/tensorctl/invoking/command_line.h"
#include "client/tensorctl/invoking/program.h"
#include "client/tensorctl/shell/child_process.h"
#include "client/tensorctl/shell/line_completion.h"
#include "client/tensorctl/shell/line_editor.h"
#include "client/tensorctl/shell/statement.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/table.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

constexpr int kInterrupted = 128 + SIGINT;
constexpr std::string_view kByteOrderMark = "\ufeff";

// The server speaks UTF-8, so that is the best guess where no locale is set, as in most containers.
void AdoptLocale() {
  if (std::setlocale(LC_CTYPE, "") == nullptr || std::string_view(nl_langinfo(CODESET)) != "UTF-8") {
    static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  }
}

std::filesystem::path HistoryFile() {
  for (const auto& [variable, below] : {std::pair("XDG_STATE_HOME", ""), std::pair("HOME", ".local/state")}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return std::filesystem::path(folder) / below / "tensorctl/history";
  }
  return {};
}

// Adds a line to `statement`, and returns whether that is now whole.
bool Continue(std::string& statement, std::string_view line) {
  const std::string_view code = WithoutComment(line);
  if (!statement.empty() && !code.empty()) statement += ' ';
  statement += Trimmed(code);
  return !HasOpenBrackets(statement);
}

std::string Help() {
  std::vector<Row> commands;
  for (const Candidate& command : FirstWords()) commands.push_back({"  " + command.text, command.summary});
  return Table(std::vector<Row>{
             {"  EXPR [FLAG]...", "Evaluate, as in: m(x) --feed x=batch.csv"},
             {"  NAME = EXPR", "Make a variable if EXPR reads no tensor, or else define a tensor"},
             {"  VARIABLE = EXPR", "Assign; also with += and the like"},
             {"  NAME = COMMAND ...", "Name what it makes, as in: x = placeholder None,3"},
             {"  use SESSION", "Go on in another session"},
             {"  help COMMAND|OP", "Show its arguments"},
             {"  exit", "Leave, as Ctrl-D does"},
         }) +
         "\nCommands:\n" + Table(commands);
}

}  // namespace

Shell::Shell(const Invocation& in) : session_(in.Get("--session", internal::kDefaultSession)) {
  AdoptLocale();
  for (const Parameter& flag : Tensorctl().flags) {
    if (!in.Has(flag.name)) continue;
    flags_.emplace_back(flag.name);
    if (!flag.value.empty()) flags_.push_back(in.Get(flag.name));
  }
}

void Shell::Interact() {
  LineEditor editor(HistoryFile(), [&](std::string_view line) { return CompleteLine(line, flags_); });
  std::cout << fmt::format("tensorctl {}. Type an expression, or help. Tab completes, and Ctrl-D leaves.\n",
                           Tensorctl().version);
  std::string statement;
  for (std::string line; !done_;) {
    const std::string prompt = statement.empty() ? session_ : std::string(session_.size(), '.');
    const LineEditor::Outcome outcome = editor.Read(prompt + "> ", line);
    if (outcome == LineEditor::Outcome::kEnded && statement.empty()) return;
    if (outcome == LineEditor::Outcome::kEntered) {
      if (!Continue(statement, line) || statement.empty()) continue;
      if (statement.find("--token") == std::string::npos) editor.Remember(statement);
      Run(statement, "");
    }
    statement.clear();
  }
}

bool Shell::RunScript(std::istream& script) {
  std::string statement;
  std::size_t first_line = 0;
  const auto run = [&] { return Run(std::exchange(statement, {}), fmt::format("tensorctl: line {}: ", first_line)); };
  std::string line;
  for (std::size_t number = 1; !done_ && std::getline(script, line); ++number) {
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (statement.empty()) first_line = number;
    if (Continue(statement, line) && !run()) return false;
  }
  return run();
}

bool Shell::Run(std::string_view line, const std::string& context) {
  const std::vector<Word> words = SplitWords(line);
  if (words.empty()) return true;
  const std::string& first = words.front().text;
  if (words.size() == 1 && (first == "exit" || first == "quit" || first == "exit()" || first == "quit()")) {
    done_ = true;
    return true;
  }
  if (words.size() == 1 && (first == "help" || first == "?")) return !(std::cout << Help()).fail();
  if (words.size() == 2 && first == "use") return Use(words.back().text, context);
  if (first != "help") return RunApart(line, context);
  const std::string topic(line.substr(words.front().end));
  return StartsWithCommand(topic) ? RunApart(topic + " --help", context) : RunApart("ops" + topic, context);
}

bool Shell::RunApart(std::string_view line, const std::string& context) const {
  const int status = RunInChild([&] {
    // Standard input is the shell's.
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    return ReportingErrors(context, [&] { RunStatement(line, flags_); }) ? 0 : 1;
  });
  if (status == kInterrupted) {
    std::cerr << '\n' << context << "CANCELLED: interrupted\n";
  } else if (status > 1) {
    std::cerr << context << "the command ended with status " << status << '\n';
  }
  return status == 0;
}

bool Shell::Use(const std::string& session, const std::string& context) {
  std::vector<std::string> flags = flags_;
  flags.insert(flags.end(), {"--session", session});
  const auto check = [&] {
    internal::CallSession<v1::GetConfigResponse>(Invocation(ParseFlags(Tensorctl(), flags)).session(),
                                                 v1::GetConfigRequest());
  };
  if (RunInChild([&] { return ReportingErrors(context, check) ? 0 : 1; }) != 0) return false;
  flags_ = flags;
  session_ = session;
  return true;
}

}  // namespace tensord::ctl
