#include "client/tensorctl/shell/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "client/tensorctl/invoking/program.h"

namespace tensord::ctl {
namespace {

constexpr int kSignalStatus = 128;

[[noreturn]] void Fail(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

pid_t Start(const std::function<int()>& work) {
  std::cout.flush();
  const pid_t child = fork();
  if (child < 0) Fail("cannot start a process");
  if (child > 0) return child;
  if (std::signal(SIGINT, SIG_DFL) == SIG_IGN) static_cast<void>(std::signal(SIGINT, SIG_IGN));
  int status = 1;
  ReportingErrors("tensorctl: ", [&] { status = work(); });
  _exit(status);  // The destructors and buffers are the parent's.
}

int Wait(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) Fail("cannot wait for a process");
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatus + WTERMSIG(status);
}

}  // namespace

int RunInChild(const std::function<int()>& work) { return Wait(Start(work)); }

std::string ComputeInChild(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) Fail("cannot make a pipe");
  const pid_t child = Start([&] {
    dup2(ends[1], STDOUT_FILENO);
    std::cout << work();
    return 0;
  });
  close(ends[1]);
  std::string result;
  std::array<char, BUFSIZ> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0) result.append(buffer.data(), count);
  }
  close(ends[0]);
  Wait(child);
  return result;
}

}  // namespace tensord::ctl
