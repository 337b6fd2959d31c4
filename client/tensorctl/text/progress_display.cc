#include "client/tensorctl/text/progress_display.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <iostream>

#include "tensord/error.h"

namespace tensord::ctl {
namespace {

constexpr std::array kStopSignals{SIGINT, SIGTERM};
constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::chrono::milliseconds kRefreshInterval(100);

std::atomic<bool> interrupted = false;  // NOLINT(*-avoid-non-const-global-variables): a signal handler sets it.

// A signal that the parent process had ignored stays ignored.
void HandleStopSignals(void (*handler)(int)) {
  for (const int signal : kStopSignals) {
    if (std::signal(signal, handler) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

void Interrupt(int signal) {
  interrupted = true;
  static_cast<void>(std::signal(signal, SIG_DFL));
}

double Mebibytes(std::int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

ProgressDisplay::ProgressDisplay(std::string_view verb) : verb_(verb), on_terminal_(isatty(STDERR_FILENO) != 0) {
  HandleStopSignals(Interrupt);
}

ProgressDisplay::~ProgressDisplay() {
  HandleStopSignals(SIG_DFL);
  Erase();
}

void ProgressDisplay::Show(std::string_view state, bool is_last) {
  if (interrupted) throw CancelledError(verb_ + " was interrupted");
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || (now < next_line_ && !is_last)) return;
  next_line_ = now + kRefreshInterval;
  std::cerr << fmt::format("{}{} {}", kEraseLine, verb_, state);
}

void ProgressDisplay::Erase() const {
  if (on_terminal_) std::cerr << kEraseLine;
}

void ProgressDisplay::ShowTransfer(const Progress& progress) {
  const auto [done, total] = progress;
  const std::string whole =
      total > 0 ? fmt::format(" of {:.1f} MiB ({}%)", Mebibytes(total), 100 * done / total) : " MiB";
  Show(fmt::format("{:.1f}{}", Mebibytes(done), whole), done == total);
}

}  // namespace tensord::ctl
