#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// What this process may use of the machine, and the defaults that follow from it.
namespace tensord::server {

// The tightest limits on the process's cgroups and their ancestors.
struct CgroupLimits {
  std::optional<double> cpus;
  std::optional<std::int64_t> memory;
};

// Reads cgroups v2 and v1, under a `root` that holds proc/ and the mounts. What cannot be read sets no limit.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root = "/");

// The CPUs that the process may run on.
int AvailableCpus();
std::int64_t PhysicalMemory();

int DefaultThreads(const CgroupLimits& cgroup, int cpus);
std::int64_t AvailableMemory(const CgroupLimits& cgroup, std::int64_t physical_memory);
std::int64_t DefaultMemoryLimit(const CgroupLimits& cgroup, std::int64_t physical_memory);

}  // namespace tensord::server
