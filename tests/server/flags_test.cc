#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "server/base/flag_values.h"
#include "tests/support/http.h"
#include "tests/support/server_process.h"
#include "tests/support/subprocess.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::ProcessResult;
using testing::RunCommand;
using testing::ServerCommand;
using testing::ServerProcess;

TEST(FlagValues, Sizes) {
  EXPECT_EQ(ParseBytes("65536"), 65536);
  EXPECT_EQ(ParseBytes("512MiB"), 512 << 20);
  EXPECT_EQ(ParseBytes("512MB"), 512'000'000);
  EXPECT_EQ(ParseBytes("1.5 Gi"), 3 << 29);
  EXPECT_EQ(ParseBytes("4gib"), 4LL << 30);
  for (const char* bad : {"", "0", "-1", "MiB", "4XB", "1e3", "nan", "inf", "0.1", "9999999TiB", "1GiB "}) {
    EXPECT_THROW(ParseBytes(bad), core::Error) << bad;
  }
}

TEST(FlagValues, Durations) {
  EXPECT_EQ(ParseDuration("250ms"), 250ms);
  EXPECT_EQ(ParseDuration("1.5"), 1500ms);
  EXPECT_EQ(ParseDuration("30s"), 30s);
  EXPECT_EQ(ParseDuration("2m"), 2min);
  EXPECT_EQ(ParseDuration("0"), 0s);
  for (const char* bad : {"", "-1s", "soon", "5d", "99999h"}) EXPECT_THROW(ParseDuration(bad), core::Error) << bad;
}

TEST(FlagValues, Addresses) {
  for (const char* good : {"127.0.0.1:50051", "[::1]:0", "localhost:65535"}) {
    EXPECT_EQ(ParseAddress(good).ToString(), good);
  }
  for (const char* bad : {"", "50051", ":50051", "localhost", "localhost:", "localhost:65536", "localhost:-1", "::1:80",
                          "localhost:80s", "localhost:1,localhost:2"}) {
    EXPECT_THROW(ParseAddress(bad), core::Error) << bad;
  }
}

TEST(FlagValues, SocketAddresses) {
  EXPECT_EQ(ParseGrpcAddress("localhost:1").port, 1);
  EXPECT_EQ(ParseGrpcAddress("unix:here").socket, "here");
  EXPECT_EQ(ParseGrpcAddress("unix:///run/a").ToString(), "unix:/run/a");
  for (const std::string& path : std::vector<std::string>{"", "//host/a", "a%20b", "a?b", std::string(108, 'a')}) {
    EXPECT_THROW(ParseGrpcAddress("unix:" + path), core::Error) << path;
  }
}

TEST(CommandLine, PrintsHelpAndVersion) {
  const ProcessResult help = RunCommand(ServerCommand({"--help"}));
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, AllOf(HasSubstr("127.0.0.1:50051"), HasSubstr("127.0.0.1:9464"), HasSubstr("--memory-limit")));

  const ProcessResult version = RunCommand(ServerCommand({"--version"}));
  EXPECT_EQ(version.status, 0);
  EXPECT_EQ(version.out, "tensord " TENSORD_VERSION "\n");
}

TEST(CommandLine, RefusesBadValuesWithTheRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--listen=50051", "HOST:PORT"},
      {"--listen=", "HOST:PORT"},
      {"--metrics-listen=nowhere", "HOST:PORT"},
      {"--listen=unix:", "unix:PATH"},
      {"--metrics-listen=unix:/a", "HOST:PORT"},
      {"--private", "picks its own address"},
      {"--threads=0", "from 1 to"},
      {"--threads=two", "from 1 to"},
      {"--memory-limit=lots", "512MiB"},
      {"--kernels=neon", "auto, baseline, avx2, avx512"},
      {"--max-message-size=2GiB", "under 2GiB"},
      {"--shutdown-grace=soon", "30s"},
      {"--log-level=loud", "debug, info, warning, error"},
      {"--store=tape", "sqlite or memory"},
      {"--store-connections=3", "at least 4"},
      {"--import-from=data", "--store=postgresql://"},
      {"--data-dir=", "--store=memory"},
      {"--no-such-flag=1", "--help"},
  };
  for (const auto& [flag, remedy] : cases) {
    const ProcessResult result = RunCommand(ServerCommand({flag}));
    EXPECT_EQ(result.status, 2) << flag;
    EXPECT_THAT(result.err, AllOf(HasSubstr(flag.substr(0, flag.find('='))), HasSubstr(remedy)));
  }
}

TEST(CommandLine, BlamesTheEnvironmentForItsOwnBadValues) {
  const ProcessResult result = RunCommand(ServerCommand(), {.environment = {"TENSORD_MEMORY_LIMIT=lots"}});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("TENSORD_MEMORY_LIMIT: 'lots'"));
}

TEST(CommandLine, FlagsOutrankTheEnvironment) {
  const ServerProcess server({"--threads=3"}, {"env", "TENSORD_THREADS=5", "TENSORD_MEMORY_LIMIT=64Mi"});
  EXPECT_THAT(testing::HttpGet(server.metrics_address(), "/metrics").body,
              AllOf(HasSubstr("\ntensord_compute_threads 3\n"), HasSubstr("\ntensord_memory_limit_bytes 67108864\n")));
}

TEST(CommandLine, AnEmptyMetricsAddressTurnsThePagesOff) {
  const ServerProcess server({"--metrics-listen=", "--threads=3"});
  EXPECT_EQ(server.metrics_address(), "");
  EXPECT_THAT(server.log(), HasSubstr("3 threads"));
}

TEST(CommandLine, TheMemoryStoreWritesNoFiles) {
  const testing::ScratchFolder folder;
  const ServerProcess server({"--store=memory", "--data-dir=" + folder / "data"});
  EXPECT_THAT(server.log(), HasSubstr("keeping sessions in memory"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(CommandLine, ATakenPortIsAnError) {
  const ServerProcess first;
  for (const auto& [flag, address] :
       {std::pair{"--listen", first.address()}, std::pair{"--metrics-listen", first.metrics_address()}}) {
    const ProcessResult second = RunCommand(ServerCommand({flag, address}));
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, AllOf(HasSubstr(address + ": the port is in use"), HasSubstr(flag)));
  }
}

TEST(CommandLine, ASocketIsTakenOverOnlyFromADeadServer) {
  const testing::ScratchFolder folder;
  const std::string address = "unix:" + folder / "socket";
  {
    const ServerProcess killed({"--listen=" + address});
    const ProcessResult second = RunCommand(ServerCommand({"--listen=" + address}));
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr(address + ": the path is in use"));
  }
  ASSERT_TRUE(std::filesystem::is_socket(folder / "socket"));
  EXPECT_EQ(ServerProcess({"--listen=" + address}).address(), address);
}

TEST(CommandLine, ASocketReplacesNoFile) {
  const testing::ScratchFolder folder;
  std::ofstream(folder / "file") << "kept";
  EXPECT_EQ(RunCommand(ServerCommand({"--listen=unix:" + folder / "file"})).status, 1);
  EXPECT_EQ(std::filesystem::file_size(folder / "file"), 4);
}

TEST(CommandLine, APrivateServerWithoutAnOwnerEndsAndLeavesNothing) {
  const testing::ScratchFolder folder;
  const ProcessResult result = RunCommand({"sh", "-c", R"(exec "$0" --private </dev/null)", ServerCommand().front()},
                                          {.environment = {"TMPDIR=" + folder.path().string(), "TENSORD_STORE=tape"}});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr(folder / "tensord-"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace tensord::server
