#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "tensord/files.h"

namespace tensord::ctl {

// While it lives, a line of progress shows on standard error, if that is a terminal. A first SIGINT or SIGTERM then
// makes the next report throw, so that the work removes its temporary files; a second ends the process as usual.
class ProgressDisplay {
 public:
  // `verb` is such as "uploading".
  explicit ProgressDisplay(std::string_view verb);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  // Erases the line.
  ~ProgressDisplay();

  // For a transfer. Borrows this object.
  ProgressCallback callback() {
    return [this](const Progress& progress) { ShowTransfer(progress); };
  }

  // Puts `state` after the verb. Of reports in quick succession only the first is shown, and the last.
  void Show(std::string_view state, bool is_last = false);
  // Makes way for other output.
  void Erase() const;

 private:
  void ShowTransfer(const Progress& progress);

  std::string verb_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_line_;
};

}  // namespace tensord::ctl
