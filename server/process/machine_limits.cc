#include "server/process/machine_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace tensord::server {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMebibyte = std::int64_t{1} << 20;

std::vector<std::string> Split(std::istream&& text, char separator) {
  std::vector<std::string> parts;
  for (std::string part; std::getline(text, part, separator);) parts.push_back(part);
  return parts;
}

bool Lists(const std::string& list, const std::string& item) {
  return ("," + list + ",").find("," + item + ",") != std::string::npos;
}

// The process's cgroup in the hierarchy of a v1 `controller`, or in that of v2 if it is empty.
std::optional<fs::path> OwnCgroup(const fs::path& root, const std::string& controller) {
  for (const std::string& line : Split(std::ifstream(root / "proc/self/cgroup"), '\n')) {
    std::istringstream fields(line);  // ID:CONTROLLERS:PATH
    std::string id;
    std::string controllers;
    std::string path;
    std::getline(std::getline(std::getline(fields, id, ':'), controllers, ':'), path);
    if (fields && Lists(controllers, controller)) return path;
  }
  return std::nullopt;
}

// The folders of that cgroup and of each ancestor that is mounted.
std::vector<fs::path> CgroupFolders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  const std::optional<fs::path> own = OwnCgroup(root, controller);
  if (!own) return folders;
  for (const std::string& line : Split(std::ifstream(root / "proc/self/mountinfo"), '\n')) {
    // ID PARENT DEVICE SUBTREE MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const std::vector<std::string> fields = Split(std::istringstream(line), ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !Lists(fields.back(), controller)) continue;
    const fs::path below = own->lexically_relative(fields[3]);
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / fs::path(fields[4]).relative_path());
    for (const fs::path& step : below) folders.push_back(folders.back() / step);
  }
  return folders;
}

// No limit is spelled "max" in v2, and -1 or nearly 2^63 in v1.
std::optional<std::int64_t> ReadLimit(std::istream& file) {
  std::int64_t value = 0;
  return file >> value && value > 0 && value < std::int64_t{1} << 62 ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> ReadLimit(const fs::path& path) {
  std::ifstream file(path);
  return ReadLimit(file);
}

std::optional<double> Cpus(std::optional<std::int64_t> quota, std::optional<std::int64_t> period) {
  if (!quota || !period) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

template <class Number>
void Tighten(std::optional<Number>& limit, std::optional<Number> other) {
  if (other && (!limit || *other < *limit)) limit = other;
}

}  // namespace

CgroupLimits ReadCgroupLimits(const fs::path& root) {
  CgroupLimits limits;
  for (const fs::path& folder : CgroupFolders(root, "")) {
    std::ifstream cpu(folder / "cpu.max");  // QUOTA PERIOD
    const std::optional<std::int64_t> quota = ReadLimit(cpu);
    Tighten(limits.cpus, Cpus(quota, ReadLimit(cpu)));
    Tighten(limits.memory, ReadLimit(folder / "memory.max"));
    Tighten(limits.memory, ReadLimit(folder / "memory.high"));
  }
  for (const fs::path& folder : CgroupFolders(root, "cpu")) {
    Tighten(limits.cpus, Cpus(ReadLimit(folder / "cpu.cfs_quota_us"), ReadLimit(folder / "cpu.cfs_period_us")));
  }
  for (const fs::path& folder : CgroupFolders(root, "memory")) {
    Tighten(limits.memory, ReadLimit(folder / "memory.limit_in_bytes"));
  }
  return limits;
}

int AvailableCpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

std::int64_t PhysicalMemory() { return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

// Rounds down: threads that outrun the quota get the whole process paused, short calls and health checks included.
int DefaultThreads(const CgroupLimits& cgroup, int cpus) {
  return static_cast<int>(std::clamp<double>(cgroup.cpus.value_or(cpus), 1, cpus));
}

std::int64_t AvailableMemory(const CgroupLimits& cgroup, std::int64_t physical_memory) {
  return std::min(cgroup.memory.value_or(physical_memory), physical_memory);
}

std::int64_t DefaultMemoryLimit(const CgroupLimits& cgroup, std::int64_t physical_memory) {
  // The rest is for what is not counted: the program, its threads, gRPC's buffers and malloc's free blocks.
  const std::int64_t available = AvailableMemory(cgroup, physical_memory);
  const std::int64_t share = std::max(available / 4 * 3 - 64 * kMebibyte, available / 4);
  return cgroup.memory ? share : std::min(share, 4096 * kMebibyte);
}

}  // namespace tensord::server
