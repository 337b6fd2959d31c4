#include "core/models/files/helper_process.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <semaphore>
#include <vector>

#include "core/base/error.h"
#include "core/models/files/channel.h"

namespace tensord::core {
namespace {

#ifdef TENSORD_SANITIZED
constexpr int64_t kWorkingBytes = int64_t{1} << 30;  // Freed memory is held back, and used memory has a shadow.
#else
constexpr int64_t kWorkingBytes = int64_t{128} << 20;
#endif
constexpr int64_t kMostInflation = 1032;  // That deflate can achieve.

std::counting_semaphore<HelperProcess::kMostAtOnce> free_turns(HelperProcess::kMostAtOnce);

// Only what the program may need in order to start: the rest can hold passwords.
std::vector<char*> HelperEnvironment() {
  std::vector<char*> kept;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (text.starts_with("LD_LIBRARY_PATH=")) kept.push_back(*variable);
  }
  kept.push_back(nullptr);
  return kept;
}

pid_t Spawn(int file, int socket) {
  std::string name = "tensord";
  std::string argument(HelperProcess::kArgument);
  const std::array<char*, 3> arguments{name.data(), argument.data(), nullptr};
  const std::vector<char*> environment = HelperEnvironment();

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  // In a group of its own it misses a terminal's Ctrl-C, after which the server still finishes its calls.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t pid = 0;
  int error = posix_spawn_file_actions_adddup2(&actions, file, HelperProcess::kFile);
  if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, socket, HelperProcess::kSocket);
  if (error == 0) error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO);
  if (error == 0) {
    error = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, arguments.data(), environment.data());
  }
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw ResourceExhausted("cannot start a process to read the model file: {}",
                            std::generic_category().message(error));
  }
  return pid;
}

void CheckConfined(bool succeeded) {
  if (!succeeded) throw FailedPrecondition("cannot confine the reader of the model file: {}", SystemError());
}

// Never raises a hard limit that the operator has set.
void SetLimit(decltype(RLIMIT_AS) resource, rlim_t soft, rlim_t hard) {
  rlimit limit{};
  CheckConfined(getrlimit(resource, &limit) == 0);
  limit = {.rlim_cur = std::min(soft, limit.rlim_max), .rlim_max = std::min(hard, limit.rlim_max)};
  CheckConfined(setrlimit(resource, &limit) == 0);
}

int64_t AddressSpaceInUse() {
  int64_t pages = 0;
  CheckConfined(static_cast<bool>(std::ifstream("/proc/self/statm") >> pages));
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

HelperProcess::Turn::Turn(const Cancellation& cancellation) {
  cancellation.Check();
  while (!free_turns.try_acquire_for(Cancellation::kPollInterval)) cancellation.Check();
}

HelperProcess::Turn::~Turn() { free_turns.release(); }

HelperProcess::HelperProcess(int file, const Cancellation& cancellation) : turn_(cancellation) {
  auto [ours, theirs] = Channel::MakeSockets();
  socket_ = std::move(ours);
  pid_ = Spawn(file, theirs.get());
}

int HelperProcess::Stop() {
  if (pid_ == 0) return 0;
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

std::chrono::seconds TimeAllowedFor(int64_t bytes) {
  constexpr int64_t kBytesPerSecond = 4 << 20;
  return std::chrono::seconds(5 + bytes / kBytesPerSecond);
}

Confinement::Confinement(int64_t file_size)
    : own_bytes_(AddressSpaceInUse()), bytes_(file_size), most_bytes_(file_size * (1 + kMostInflation)) {
  // If the parent has died already, the first send fails.
  CheckConfined(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
  CheckConfined(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CheckConfined(prctl(PR_SET_DUMPABLE, 0) == 0);  // A handler that is piped core dumps would ignore RLIMIT_CORE.
  for (const auto resource : {RLIMIT_CORE, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_NPROC}) SetLimit(resource, 0, 0);
  Apply();
}

void Confinement::AllowInflating(int64_t bytes) {
  if (bytes < 0 || bytes > most_bytes_ - bytes_) {
    throw InvalidArgument("the model file is corrupt: it claims to inflate to more than a file of its size can");
  }
  bytes_ += bytes;
  Apply();
}

void Confinement::Apply() const {
  // Once for the bytes themselves, and twice for a text or a dataset that has to be converted.
  const auto memory_for = [&](int64_t bytes) { return own_bytes_ + kWorkingBytes + 3 * bytes; };
  SetLimit(RLIMIT_AS, memory_for(bytes_), memory_for(most_bytes_));
  SetLimit(RLIMIT_CPU, TimeAllowedFor(bytes_).count(), TimeAllowedFor(most_bytes_).count() + 1);
}

}  // namespace tensord::core
