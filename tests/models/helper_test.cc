#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <list>
#include <vector>

#include "core/models/files/archive_stream.h"
#include "core/models/files/helper_process.h"
#include "tests/core/fails.h"
#include "tests/models/model_files.h"

namespace tensord::core {
namespace {

using testing::ContainsRegex;

// The child that this process has started, or 0.
pid_t Child() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t pid = 0;
    pid_t parent = 0;
    std::string ignored;
    std::ifstream(entry.path() / "stat") >> pid >> ignored >> ignored >> parent;
    if (parent == getpid()) return pid;
  }
  return 0;
}

class ModelFileHelper : public ModelFilesTest {
 protected:
  // Reads a file whose helper gets `signal` at the first poll, long before it has inflated 16 MiB.
  void ReadSignalled(int signal, bool then_cancel) {
    const Cancellation cancellation(TimePoint::max(), [&] {
      const pid_t child = Child();
      if (child != 0) kill(child, signal);
      return child != 0 && then_cancel;
    });
    Read(OddFile("bomb.keras"), {memory_, cancellation});
  }

  // Receives the greeting and then these numbers.
  void Receive(const Ints& numbers) {
    const auto [ours, theirs] = Channel::MakeSockets();
    Channel sending(theirs.get());
    const ArchiveSender greeter(sending);
    sending.Send(std::as_bytes(std::span(numbers)));
    Channel receiving(ours.get());
    ReceiveArchive(receiving, memory_);
  }
};

TEST_F(ModelFileHelper, IsKilledOnCancellation) {
  EXPECT_TRUE(Fails([&] { ReadSignalled(SIGSTOP, true); }, Code::kCancelled, {}));
}

TEST_F(ModelFileHelper, ThatCrashesOrRunsOutOfTimeBlamesTheFile) {
  const rlimit no_core{};  // The signal may come before it has confined itself.
  ASSERT_EQ(setrlimit(RLIMIT_CORE, &no_core), 0);
  EXPECT_TRUE(Fails([&] { ReadSignalled(SIGKILL, false); }, Code::kInvalidArgument, {"crashed with signal 9"}));
  EXPECT_TRUE(Fails([&] { ReadSignalled(SIGXCPU, false); }, Code::kInvalidArgument, {"too long"}));
}

TEST_F(ModelFileHelper, IsConfined) {
  const ModelFile file = ModelFile::Open("tests/data/model_files/bomb.keras");
  const HelperProcess helper(file.descriptor(), never_);
  Channel channel(helper.socket());
  channel.ReceiveNumber();
  channel.ReceiveNumber();  // It now waits for leave to inflate.
  const std::string limits = ContentsOf(fmt::format("/proc/{}/limits", Child()));
  for (const std::string limit : {"core file size", "file size", "open files", "processes"}) {
    EXPECT_THAT(limits, ContainsRegex("Max " + limit + " +0 +0 "));
  }
  EXPECT_THAT(limits, ContainsRegex("Max cpu time +5 "));
  EXPECT_THAT(limits, ContainsRegex("Max address space +[0-9]+ +[0-9]+ "));
}

TEST_F(ModelFileHelper, WaitsForItsTurn) {
  const ModelFile file = ModelFile::Open("tests/data/models/mlp.keras");
  std::list<HelperProcess> running;
  for (int i = 0; i < HelperProcess::kMostAtOnce; ++i) running.emplace_back(file.descriptor(), never_);
  const Cancellation soon(Now() + std::chrono::milliseconds(200));
  EXPECT_TRUE(Fails([&] { ReadArchive(file, {memory_, soon}); }, Code::kDeadlineExceeded, {}));
  running.pop_back();
  EXPECT_FALSE(ReadArchive(file, resources_).datasets.empty());
}

TEST_F(ModelFileHelper, IsNotTrusted) {
  constexpr int64_t kReserve = 0;
  constexpr int64_t kHeader = 1;
  constexpr int64_t kDataset = 2;
  constexpr int64_t kHuge = int64_t{1} << 40;
  const std::vector<Ints> nonsense{{99},
                                   {kReserve, -1},
                                   {kHeader, 2},
                                   {kHeader, 0, -1},
                                   {kDataset, 0, 99},
                                   {kDataset, 0, 1, 33},
                                   {kDataset, 0, 1, 1, -1},
                                   {kDataset, 0, 1, 2, kHuge, kHuge}};
  for (const Ints& numbers : nonsense) EXPECT_TRUE(Fails([&] { Receive(numbers); }, Code::kInvalidArgument, {}));
  const std::vector<Ints> greedy{{kReserve, kHuge}, {kHeader, 0, kHuge}, {kDataset, 0, 1, 1, kHuge}};
  for (const Ints& numbers : greedy) EXPECT_TRUE(Fails([&] { Receive(numbers); }, Code::kResourceExhausted, {}));
}

}  // namespace
}  // namespace tensord::core
