#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <string_view>

#include "core/base/cancellation.h"
#include "core/models/files/descriptor.h"

namespace tensord::core {

// This program, started again to parse one file. The thread that makes it must also destroy it.
class HelperProcess {
 public:
  static constexpr int kMostAtOnce = 4;
  // The helper's only argument, and its only descriptors.
  static constexpr std::string_view kArgument = "--read-model-file";
  static constexpr int kFile = STDIN_FILENO;
  static constexpr int kSocket = STDOUT_FILENO;

  // Waits until fewer than kMostAtOnce run. Throws if cancelled, or Error(kResourceExhausted).
  HelperProcess(int file, const Cancellation& cancellation);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess() { Stop(); }

  int socket() const { return socket_.get(); }

  // Kills and reaps it. Returns the signal that it died of, or else 0.
  int Stop();

 private:
  class Turn {
   public:
    explicit Turn(const Cancellation& cancellation);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();
  };

  Turn turn_;
  Descriptor socket_;
  pid_t pid_ = 0;
};

// The processor time that a helper may take over so many bytes.
std::chrono::seconds TimeAllowedFor(int64_t bytes);

// What a helper does to itself before it reads anything: from then on it has bounded memory and time, can open no file
// or socket, dumps no core, and dies with its parent. Throws Error(kFailedPrecondition).
class Confinement {
 public:
  explicit Confinement(int64_t file_size);

  // Extends the limits to so many more bytes, to which a part of the file inflates.
  void AllowInflating(int64_t bytes);

 private:
  void Apply() const;

  int64_t own_bytes_;  // The address space of the program as it started.
  int64_t bytes_;
  int64_t most_bytes_;
};

}  // namespace tensord::core
