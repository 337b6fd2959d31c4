#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/served.h"
#include "tests/support/constants.h"
#include "tests/support/scratch_folder.h"

namespace tensord {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class SessionFiles : public Served {
 protected:
  SessionFiles() {
    for (std::size_t i = 0; i < large_.size(); ++i) large_[i] = static_cast<char>(i % 251);
    WriteText(folder_ / "large", large_);
    WriteText(folder_ / "small", "old");
  }

  testing::ScratchFolder folder_;
  std::string large_ = std::string(2 * kMebibyte + 1, '\0');
};

TEST_F(SessionFiles, GoThereAndBackWithProgress) {
  std::vector<std::int64_t> done;
  const auto note = [&](const Progress& progress) {
    EXPECT_EQ(progress.total_bytes, std::ssize(large_));
    done.push_back(progress.done_bytes);
  };
  const FileInfo info{"a/b c", std::ssize(large_)};
  EXPECT_EQ(session_.UploadFile(folder_ / "large", info.name, note), info);
  EXPECT_EQ(session_.DownloadFile(info.name, folder_ / "small", note), info);
  EXPECT_TRUE(ReadText(folder_ / "small") == large_);
  EXPECT_THAT(done, ElementsAre(0, kMebibyte, 2 * kMebibyte, info.size, 0, kMebibyte, 2 * kMebibyte, info.size));
  EXPECT_EQ(session_.Describe().info.file_count, 1);
  EXPECT_EQ(session_.Describe().info.file_bytes, info.size);
}

TEST_F(SessionFiles, AreListedAndDeleted) {
  for (const char* name : {"b/2", "a", "b/1"}) session_.UploadFile(folder_ / "small", name);
  EXPECT_THAT(session_.ListFiles("b/"), ElementsAre(FileInfo{"b/1", 3}, FileInfo{"b/2", 3}));
  EXPECT_ERROR(session_.DeleteFiles({"a", "nope"}), NOT_FOUND, "nope");
  session_.DeleteFiles({"b/1", "b/2"});
  EXPECT_THAT(session_.ListFiles(), ElementsAre(FileInfo{"a", 3}));
}

TEST_F(SessionFiles, ATransferThatFailsLeavesNothing) {
  const auto give_up = [](const Progress& progress) {
    if (progress.done_bytes > 0) throw CancelledError("enough");
  };
  EXPECT_ERROR(session_.UploadFile(folder_ / "large", "f", give_up), CANCELLED, "enough");
  EXPECT_ERROR(session_.UploadFile(folder_ / "absent", "f"), NOT_FOUND, folder_ / "absent");
  EXPECT_ERROR(session_.UploadFile(folder_.path(), "f"), FAILED_PRECONDITION, "directory");
  EXPECT_THAT(session_.ListFiles(), IsEmpty());

  session_.UploadFile(folder_ / "large", "f");
  EXPECT_ERROR(session_.DownloadFile("f", folder_ / "small", give_up), CANCELLED, "enough");
  EXPECT_ERROR(session_.DownloadFile("g", folder_ / "small"), NOT_FOUND, "'g'");
  EXPECT_EQ(ReadText(folder_ / "small"), "old");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre("large", "small"));
}

}  // namespace
}  // namespace tensord
