// Files that are damaged, or that no server would write.

#include "core/session/models/traced_file.h"

#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <string>

#include "core/base/checksum.h"
#include "core/session/models/loading.h"
#include "core/session/models/traced_file.pb.h"
#include "core/session/models/traced_loading.h"
#include "core/session/models/traced_saving.h"
#include "tests/core/fails.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

class TracedFiles : public ::testing::Test {
 protected:
  TracedFile Read(std::string_view bytes, size_t piece_size = 1000) {
    ByteStream stream([&] {
      const std::string_view piece = bytes.substr(0, piece_size);
      bytes.remove_prefix(piece.size());
      return piece.empty() ? std::nullopt : std::optional(piece);
    });
    stream.StartsWith(kTracedFileMagic);
    return ReadTracedFile(stream, /*with_training=*/true, resources_);
  }

  std::string Write(const TracedFile& file) {
    std::string bytes;
    WriteTracedFile(file, resources_, [&](std::string_view piece) { bytes += piece; });
    return bytes;
  }

  std::string LoadAndSave(const TracedFile& file) {
    Editor editor({}, resources_);
    const Scope scope(editor.state(), bench_.engine(), resources_);
    ObjectEditor objects(editor, scope);
    return Write(ArchiveTracedModel(scope, LoadTracedModel(objects, file), /*with_training=*/true));
  }

  // Expects the sample to be refused after an edit that leaves its checksums right.
  void ExpectRefusal(const std::string& why, const std::function<void(traced::Manifest&)>& edit,
                     Code code = Code::kInvalidArgument) {
    TracedFile file = Read(sample_);
    const auto manifest = std::make_shared<traced::Manifest>(*file.manifest);
    edit(*manifest);
    file.manifest = manifest;
    EXPECT_TRUE(Fails([&] { LoadAndSave(Read(Write(file))); }, code, {why}));
  }

  template <class Number>
  std::string WithHeaderField(size_t offset, Number number) const {
    constexpr size_t kHeaderBytes = 20;
    std::string bytes = sample_;
    std::memcpy(&bytes[offset], &number, sizeof(number));
    const uint32_t checksum = Crc32c(std::as_bytes(std::span(bytes).first(kHeaderBytes)));
    std::memcpy(&bytes[kHeaderBytes], &checksum, sizeof(checksum));
    return bytes;
  }

  static std::string SampleBytes() {
    const ModelFile file = ModelFile::Open("tests/data/traced/format-1.tensord");
    std::string bytes(file.size(), 0);
    file.Read(0, bytes);
    return bytes;
  }

  Workbench bench_{{}, int64_t{256} << 20};
  MemoryBudget& memory_ = bench_.memory();
  Cancellation cancellation_;
  Resources resources_{memory_, cancellation_};
  const std::string sample_ = SampleBytes();
};

TEST_F(TracedFiles, MayArriveInPiecesOfAnySize) {
  for (const size_t piece_size : {1, 7, 100'000}) EXPECT_EQ(Write(Read(sample_, piece_size)), sample_);
  const std::string saved = LoadAndSave(Read(sample_));
  EXPECT_EQ(LoadAndSave(Read(saved)), saved);
}

TEST_F(TracedFiles, EveryFlippedByteAndEveryCutIsRefused) {
  const int64_t used = memory_.used();
  for (size_t place = 0; place < sample_.size(); ++place) {
    std::string flipped = sample_;
    flipped[place] = static_cast<char>(flipped[place] ^ (1 << place % 8));
    const char* why = place < kTracedFileMagic.size() ? "no .tensord file" : "is damaged";
    ASSERT_TRUE(Fails([&] { Read(flipped); }, Code::kInvalidArgument, {why})) << place;
    ASSERT_TRUE(Fails([&] { Read(sample_.substr(0, place)); }, Code::kInvalidArgument, {"cut short"})) << place;
  }
  EXPECT_TRUE(Fails([&] { Read(sample_ + 'x'); }, Code::kInvalidArgument, {"after its end"}));
  EXPECT_EQ(memory_.used(), used);
}

TEST_F(TracedFiles, ALaterFormatAndAbsurdSizesAreRefused) {
  EXPECT_TRUE(Fails([&] { Read(WithHeaderField(8, uint32_t{2})); }, Code::kInvalidArgument, {"has format 2"}));
  EXPECT_TRUE(Fails([&] { Read(WithHeaderField(12, UINT64_MAX)); }, Code::kInvalidArgument, {"over 1 GiB"}));
  const auto resize = [](int64_t rows, int64_t bytes) {
    return [=](traced::Manifest& manifest) {
      manifest.mutable_values(0)->mutable_tensor()->mutable_type()->set_shape(0, rows);
      manifest.mutable_values(0)->set_bytes(bytes);
    };
  };
  ExpectRefusal("8 bytes are no float32", resize(int64_t{1} << 62, 8));
  ExpectRefusal("-8 bytes are no float32", resize(2, -8));
  ExpectRefusal("unknown size", resize(-1, 8));
  ExpectRefusal("take more than", resize(int64_t{1} << 40, int64_t{4} << 40), Code::kResourceExhausted);
}

TEST_F(TracedFiles, FunctionsThatMakeNoSenseAreRefused) {
  using traced::Manifest;
  const auto first_call = [](Manifest& manifest) { return manifest.mutable_functions(0)->mutable_calls(0); };
  ExpectRefusal("needs a function 'predict'", [](Manifest& m) { m.mutable_functions(0)->set_name("other"); });
  ExpectRefusal("two functions", [](Manifest& m) { m.mutable_functions(1)->set_name("predict"); });
  ExpectRefusal("two variables", [](Manifest& m) { m.mutable_values(1)->set_path(m.values(0).path()); });
  ExpectRefusal("the tensor 99", [](Manifest& m) { m.mutable_functions(0)->mutable_outputs(0)->set_tensor(99); });
  ExpectRefusal("another variable",
                [](Manifest& m) { m.mutable_functions(0)->add_updates()->set_variable(m.values_size()); });
  ExpectRefusal("its new value", [](Manifest& m) { m.mutable_functions(0)->add_updates()->set_value(1); });
  ExpectRefusal("newer release", [&](Manifest& m) { first_call(m)->set_op("from_the_future"); });
  ExpectRefusal("three bounds", [&](Manifest& m) { first_call(m)->mutable_arguments(0)->set_slice(1); });
  ExpectRefusal("nest over", [&](Manifest& m) {
    for (int depth = 0; depth < 100'000; ++depth) first_call(m)->add_arguments()->set_list(1);
  });
}

TEST_F(TracedFiles, ValuesThatNoRequestCouldMakeAreRefused) {
  const auto expect_refusal = [&](const std::string& why, const std::function<void(AnyTensor&)>& edit) {
    TracedFile file = Read(sample_);
    for (std::optional<AnyTensor>& value : file.values) edit(value.value());
    EXPECT_TRUE(Fails([&] { Read(Write(file)); }, Code::kInvalidArgument, {why}));
  };
  expect_refusal("neither 0 nor 1", [](AnyTensor& value) {
    if (TypeOf(value).dtype == DType::kBool) std::get<Tensor>(value).mutable_span()[0] = std::byte{2};
  });
  expect_refusal("out of range", [](AnyTensor& value) {
    if (auto* sparse = std::get_if<SparseTensor>(&value)) sparse->positions.mutable_elements<int64_t>().back() = 4;
  });
}

}  // namespace
}  // namespace tensord::core
