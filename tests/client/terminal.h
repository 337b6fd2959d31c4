#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/client/local_files.h"
#include "tests/support/subprocess.h"

namespace tensord {

// A program on a pseudo-terminal of its own, with someone typing at it.
class Terminal {
 public:
  Terminal(const std::vector<std::string>& command, const std::vector<std::string>& environment)
      : keyboard_(testing::Checked(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC), "posix_openpt")),
        process_(OnThisTerminal(command, environment)) {}

  // Waits first, as a person would, until the program is ready: a Ctrl-C just before it reads would be lost.
  void Type(const std::string& keys) const {
    EXPECT_TRUE(testing::Eventually([&] { return IsAsleep(Program()) && (Child().empty() || IsAsleep(Child())); }));
    testing::Checked(write(keyboard_.get(), keys.data(), keys.size()), "write");
  }

  // Waits for `text` to appear after what was last waited for.
  ::testing::AssertionResult Shows(const std::string& text) {
    const bool shown = testing::Eventually([&] {
      std::array<char, 4096> buffer{};
      for (ssize_t count = 0; (count = read(keyboard_.get(), buffer.data(), buffer.size())) > 0;) {
        unseen_.append(buffer.data(), count);
      }
      std::erase(unseen_, '\r');
      return unseen_.find(text) != std::string::npos;
    });
    if (!shown) return ::testing::AssertionFailure() << "the terminal shows: " << unseen_;
    unseen_.erase(0, unseen_.find(text) + text.size());
    return ::testing::AssertionSuccess();
  }

  bool HasChild() const { return !Child().empty(); }

  int Wait() { return process_.Wait().status; }

 private:
  // These are the ids of processes.
  std::string Program() const { return std::to_string(tcgetpgrp(keyboard_.get())); }
  std::string Child() const {
    const std::string children = ReadText("/proc/" + Program() + "/task/" + Program() + "/children");
    return children.substr(0, children.find(' '));
  }
  static bool IsAsleep(const std::string& process) {
    return ReadText("/proc/" + process + "/stat").find(") S ") != std::string::npos;
  }

  // The first terminal that the leader of a new session opens becomes the one that Ctrl-C comes from.
  std::vector<std::string> OnThisTerminal(const std::vector<std::string>& command,
                                          const std::vector<std::string>& environment) const {
    testing::Checked(unlockpt(keyboard_.get()), "unlockpt");
    const winsize size{.ws_row = 24, .ws_col = 200};
    testing::Checked(ioctl(keyboard_.get(), TIOCSWINSZ, &size), "ioctl");
    std::vector<std::string> words{"setsid",
                                   "--wait",
                                   "sh",
                                   "-c",
                                   R"(exec env --default-signal TERM=dumb "$@" <>"$0" >&0 2>&0)",
                                   ptsname(keyboard_.get())};
    words.insert(words.end(), environment.begin(), environment.end());
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  testing::FileDescriptor keyboard_;
  testing::Subprocess process_;
  std::string unseen_;
};

}  // namespace tensord
