#pragma once

#include <histedit.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "client/tensorctl/completion/completion.h"

namespace tensord::ctl {

// Reads lines from the terminal, with editing, a history and completion. While it lives, Ctrl-C does not end the
// process.
class LineEditor {
 public:
  enum class Outcome : std::uint8_t { kEntered, kAbandoned, kEnded };
  // Is given the line up to the cursor.
  using Completer = std::function<Completion(std::string_view)>;

  // An empty `history_file` is none.
  LineEditor(std::filesystem::path history_file, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  Outcome Read(std::string prompt, std::string& line);

  // Also saves it, beside what other shells have saved meanwhile.
  void Remember(const std::string& line);

 private:
  using HistoryPtr = std::unique_ptr<History, decltype(&history_end)>;

  static LineEditor& Of(EditLine* editor);
  HistoryPtr LoadHistory() const;
  unsigned char Complete();

  std::filesystem::path history_file_;
  Completer completer_;
  std::string prompt_;
  HistoryPtr history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
};

}  // namespace tensord::ctl
