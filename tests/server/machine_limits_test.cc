#include "server/process/machine_limits.h"

#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "tests/support/scratch_folder.h"

namespace tensord::server {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;

class Cgroups : public ::testing::Test {
 protected:
  void Write(const std::string& name, const std::string& line) const {
    std::filesystem::create_directories((root_.path() / name).parent_path());
    std::ofstream(root_ / name, std::ios::app) << line << '\n';
  }
  void Mount(const std::string& subtree, const std::string& point, const std::string& type_and_options) const {
    Write("proc/self/mountinfo", "30 20 0:26 " + subtree + " " + point + " rw shared:4 - " + type_and_options);
  }
  CgroupLimits Read() const { return ReadCgroupLimits(root_.path()); }

 private:
  testing::ScratchFolder root_;
};

TEST_F(Cgroups, ThatAreMissingOrGarbledSetNoLimit) {
  EXPECT_EQ(Read().cpus, std::nullopt);
  Write("proc/self/cgroup", "0::/");
  Write("proc/self/mountinfo", "nonsense");
  Mount("/", "/sys/fs/cgroup", "cgroup2 cgroup2 rw");
  Write("sys/fs/cgroup/cpu.max", "100000 0");
  Write("sys/fs/cgroup/memory.max", "");
  EXPECT_EQ(Read().cpus, std::nullopt);
  EXPECT_EQ(Read().memory, std::nullopt);
}

TEST_F(Cgroups, OfV2GiveTheTightestLimitsUpTheHierarchy) {
  Write("proc/self/cgroup", "0::/pods/pod/app");
  Mount("/", "/sys/fs/cgroup", "cgroup2 cgroup2 rw");
  Write("sys/fs/cgroup/pods/cpu.max", "800000 100000");
  Write("sys/fs/cgroup/pods/pod/cpu.max", "125000 50000");
  Write("sys/fs/cgroup/pods/pod/app/cpu.max", "max 100000");
  Write("sys/fs/cgroup/pods/memory.max", "1000");
  Write("sys/fs/cgroup/pods/pod/memory.max", "max");
  Write("sys/fs/cgroup/pods/pod/app/memory.max", "2000");
  Write("sys/fs/cgroup/pods/other/memory.max", "1");
  EXPECT_EQ(Read().cpus, 2.5);
  EXPECT_EQ(Read().memory, 1000);
}

TEST_F(Cgroups, OfV1AreFoundWhereAContainerMountsOnlyItsOwn) {
  Write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc/inner\n0::/");
  Mount("/docker/abc", "/sys/fs/cgroup/cpu,cpuacct", "cgroup cgroup rw,cpu,cpuacct");
  Mount("/docker/abc", "/sys/fs/cgroup/memory", "cgroup cgroup rw,memory");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(Read().cpus, 0.5);
  EXPECT_EQ(Read().memory, std::nullopt);
  Write("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "4096");
  EXPECT_EQ(Read().memory, 4096);
}

TEST(DefaultThreads, FollowTheQuotaWithinTheAffinity) {
  EXPECT_EQ(DefaultThreads({}, 8), 8);
  EXPECT_EQ(DefaultThreads({.cpus = 0.5}, 8), 1);
  EXPECT_EQ(DefaultThreads({.cpus = 2.5}, 8), 2);
  EXPECT_EQ(DefaultThreads({.cpus = 16}, 8), 8);
}

TEST(DefaultMemoryLimit, LeavesHeadroom) {
  EXPECT_EQ(DefaultMemoryLimit({}, 65536 * kMebibyte), 4096 * kMebibyte);
  EXPECT_EQ(DefaultMemoryLimit({}, 2048 * kMebibyte), 1472 * kMebibyte);
  EXPECT_EQ(DefaultMemoryLimit({.memory = 16384 * kMebibyte}, 65536 * kMebibyte), 12224 * kMebibyte);
  EXPECT_EQ(DefaultMemoryLimit({.memory = 16384 * kMebibyte}, 2048 * kMebibyte), 1472 * kMebibyte);
  EXPECT_EQ(DefaultMemoryLimit({.memory = 64 * kMebibyte}, 2048 * kMebibyte), 16 * kMebibyte);
}

}  // namespace
}  // namespace tensord::server
