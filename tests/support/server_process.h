#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"
#include "tests/support/subprocess.h"

namespace tensord::testing {

// The command line that starts the built server on free loopback ports, unless `flags` name others. It has the memory
// store, unless they name another.
std::vector<std::string> ServerCommand(const std::vector<std::string>& flags = {});

// A real server, ready for calls once constructed and killed on destruction. It has an SQLite store of its own, unless
// its flags give `--store` or `--data-dir`.
class ServerProcess {
 public:
  // `launcher` goes in front of the command, as in {"qemu-x86_64", "-cpu", "Haswell"}. The addresses are read from the
  // log, so `flags` must leave its level at info or below. Throws std::runtime_error, with the log, if it fails to
  // start.
  explicit ServerProcess(const std::vector<std::string>& flags = {}, std::vector<std::string> launcher = {});

  // HOST:PORT.
  const std::string& address() const { return address_; }
  // HOST:PORT, or empty if the HTTP pages are off.
  const std::string& metrics_address() const { return metrics_address_; }
  std::string log() const { return process_.err(); }

  // Scrapes one series, spelled as /metrics spells it. One that is absent is NaN, and so equals nothing.
  double Metric(const std::string& series) const;
  std::int64_t ResidentBytes() const { return 1024 * NumberAfter("VmRSS:", "status"); }
  std::int64_t WrittenBytes() const { return NumberAfter("wchar:", "io"); }  // To files and sockets.
  std::int64_t PeakResidentBytes() const { return 1024 * NumberAfter("VmHWM:", "status"); }

  Subprocess& process() { return process_; }

 private:
  std::int64_t NumberAfter(const std::string& label, const std::string& proc_file) const;

  ScratchFolder data_;
  Subprocess process_;
  std::string address_;
  std::string metrics_address_;
};

}  // namespace tensord::testing
