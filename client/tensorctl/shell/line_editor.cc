#include "client/tensorctl/shell/line_editor.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <iostream>
#include <span>
#include <utility>

#ifdef TENSORD_SANITIZED
// libedit never frees its copies of the name and the help of a function that is added to it.
extern "C" const char* __lsan_default_suppressions() { return "leak:^wcsdup$"; }
#endif

namespace tensord::ctl {
namespace {

constexpr int kHistorySize = 2000;
constexpr std::size_t kMostListed = 120;
constexpr std::size_t kUsualWidth = 80;

// Within a search, libedit reports Ctrl-C as it does Ctrl-D.
std::atomic<bool> interrupted = false;  // NOLINT(*-avoid-non-const-global-variables): a signal handler sets it.

// Keys that people know from bash, and libedit leaves out.
constexpr auto kBindings = std::to_array<std::pair<const char*, const char*>>({{"^I", "complete"},
                                                                               {"^R", "em-inc-search-prev"},
                                                                               {"^W", "ed-delete-prev-word"},
                                                                               {"\\e[3~", "ed-delete-next-char"},
                                                                               {"\\e[1~", "ed-move-to-beg"},
                                                                               {"\\e[4~", "ed-move-to-end"},
                                                                               {"\\e[1;5D", "ed-prev-word"},
                                                                               {"\\e[1;5C", "em-next-word"}});

std::string_view CommonStart(const std::vector<Candidate>& candidates) {
  std::string_view common = candidates.front().text;
  for (const Candidate& candidate : candidates) {
    std::size_t length = std::ranges::mismatch(common, candidate.text).in1 - common.begin();
    while (length > 0 && length < common.size() && (common[length] & 0xC0) == 0x80) --length;  // Within UTF-8.
    common = common.substr(0, length);
  }
  return common;
}

std::string InColumns(const std::vector<Candidate>& candidates) {
  const auto listed = std::span(candidates).first(std::min(candidates.size(), kMostListed));
  winsize terminal{};
  const bool measured = ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 0;
  std::size_t width = 0;
  for (const Candidate& candidate : listed) width = std::max(width, candidate.text.size() + 2);
  const std::size_t columns = std::max<std::size_t>((measured ? terminal.ws_col : kUsualWidth) / width, 1);
  std::string text;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    text += fmt::format("{}{:{}}", i % columns == 0 ? "\n" : "", listed[i].text, width);
  }
  if (listed.size() < candidates.size()) text += fmt::format("\nand {} more", candidates.size() - listed.size());
  return text + '\n';
}

}  // namespace

LineEditor::LineEditor(std::filesystem::path history_file, Completer completer)
    : history_file_(std::move(history_file)),
      completer_(std::move(completer)),
      history_(LoadHistory()),
      editor_(el_init("tensorctl", stdin, stdout, stderr), el_end) {
  if (!editor_) throw std::bad_alloc();
  // Without SA_RESTART, it makes the read fail.
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) { interrupted = true; };
  sigaction(SIGINT, &interrupt, nullptr);

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* self) { return Of(self).prompt_.data(); });
  el_set(editor, EL_ADDFN, "complete", "Complete the word", +[](EditLine* self, int) { return Of(self).Complete(); });
  for (const auto& [key, action] : kBindings) el_set(editor, EL_BIND, key, action, nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() { static_cast<void>(std::signal(SIGINT, SIG_DFL)); }

LineEditor::Outcome LineEditor::Read(std::string prompt, std::string& line) {
  prompt_ = std::move(prompt);
  el_resize(editor_.get());  // The window may have changed during a call.
  interrupted = false;
  int count = 0;
  if (const char* entered = el_gets(editor_.get(), &count)) {
    line = entered;
    return Outcome::kEntered;
  }
  std::cout << (interrupted ? "^C\n" : "\n") << std::flush;
  return interrupted ? Outcome::kAbandoned : Outcome::kEnded;
}

void LineEditor::Remember(const std::string& line) {
  HistEvent event{};
  history(history_.get(), &event, H_ENTER, line.c_str());
  if (history_file_.empty()) return;
  // A history that cannot be saved is no reason to stop.
  std::error_code ignored;
  std::filesystem::create_directories(history_file_.parent_path(), ignored);
  const HistoryPtr saved = LoadHistory();
  history(saved.get(), &event, H_ENTER, line.c_str());
  history(saved.get(), &event, H_SAVE, history_file_.c_str());
}

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::HistoryPtr LineEditor::LoadHistory() const {
  HistoryPtr loaded(history_init(), history_end);
  HistEvent event{};
  history(loaded.get(), &event, H_SETSIZE, kHistorySize);
  history(loaded.get(), &event, H_SETUNIQUE, 1);
  history(loaded.get(), &event, H_LOAD, history_file_.c_str());
  return loaded;
}

unsigned char LineEditor::Complete() {
  const LineInfo& line = *el_line(editor_.get());
  const Completion completion = completer_({line.buffer, line.cursor});
  const std::vector<Candidate>& candidates = completion.candidates;
  if (candidates.empty()) return CC_REFRESH_BEEP;
  std::string addition;
  for (const char c : CommonStart(candidates).substr(completion.stem.size())) {
    if (std::string_view(" '\"\\()[]{}").find(c) != std::string_view::npos) addition += '\\';
    addition += c;
  }
  if (candidates.size() == 1) addition += candidates.front().suffix;
  if (!addition.empty()) el_insertstr(editor_.get(), addition.c_str());
  if (!addition.empty() || candidates.size() == 1) return CC_REFRESH;
  std::cout << InColumns(candidates) << std::flush;
  return CC_REDISPLAY;
}

}  // namespace tensord::ctl
