#include <algorithm>
#include <thread>
#include <vector>

#include "tests/core/fails.h"
#include "tests/models/model_files.h"

namespace tensord::core {
namespace {

class WritingModelFiles : public ModelFilesTest {
 protected:
  void ExpectRoundTrip(const Archive& archive) {
    ModelFile file(memory_);
    WriteKerasArchive(archive, resources_, [&](std::string_view piece) {
      EXPECT_LE(piece.size(), 1 << 20);
      file.Append(piece);
    });
    const Archive copy = ReadArchive(file, resources_);
    EXPECT_EQ(copy.format, Archive::Format::kKeras);
    EXPECT_EQ(copy.keras_version, archive.keras_version);
    EXPECT_EQ(copy.config, archive.config);
    ASSERT_EQ(copy.datasets.size(), archive.datasets.size());
    for (const auto& [path, tensor] : archive.datasets) {
      const Tensor& read = copy.datasets.at(path);
      EXPECT_EQ(read.dtype(), tensor.dtype()) << path;
      EXPECT_EQ(read.sizes(), tensor.sizes()) << path;
      EXPECT_TRUE(std::ranges::equal(read.span(), tensor.span())) << path;
    }
  }
};

TEST_F(WritingModelFiles, KeepsEveryDTypeAndShape) { ExpectRoundTrip(Read(OddFile("varied.h5"))); }

TEST_F(WritingModelFiles, KeepsAModelWithoutWeights) { ExpectRoundTrip({.keras_version = "3\"", .config = "{}"}); }

TEST_F(WritingModelFiles, KeepsALargeModel) { ExpectRoundTrip(Read(OddFile("aliases.keras"))); }

TEST_F(WritingModelFiles, HasRoomForManyGroupsAndLongNames) {
  Archive archive{.config = "{}"};
  for (int i = 0; i < 1000; ++i) {
    const Tensor tensor = Tensor::FromInts(memory_, {i});
    archive.datasets[fmt::format("{}/a/b/c/vars/0", i)] = tensor;
    archive.datasets[fmt::format("long/{:x>500}", i)] = tensor;
  }
  ExpectRoundTrip(archive);
}

TEST_F(WritingModelFiles, WorksFromManyThreads) {
  std::vector<std::jthread> threads;
  for (const char* name : {"mlp", "nested", "transformer", "trained_adam", "mixed_float16", "float64", "digits"}) {
    threads.emplace_back([this, name] { ExpectRoundTrip(Read(Model(fmt::format("{}.keras", name)))); });
  }
}

TEST_F(WritingModelFiles, HeedsTheBudgetAndCancellation) {
  const Archive archive = Read(OddFile("aliases.keras"));
  const auto write = [&](const Resources& resources) {
    WriteKerasArchive(archive, resources, [](std::string_view) {});
  };
  MemoryBudget small(24 << 20);
  EXPECT_TRUE(Fails([&] { write({small, never_}); }, Code::kResourceExhausted, {}));
  EXPECT_EQ(small.used(), 0);
  const Cancellation expired(Now());
  EXPECT_TRUE(Fails([&] { write({memory_, expired}); }, Code::kDeadlineExceeded, {}));
  ExpectRoundTrip(archive);
}

}  // namespace
}  // namespace tensord::core
