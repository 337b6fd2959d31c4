// What requests take of the server's memory on their way in, and who waits or fails when that is short.

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/raw_stream.h"
#include "tests/support/constants.h"

namespace tensord::testing {
namespace {

using ::testing::Each;

class LargeRequests : public ServerTest {
 protected:
  static constexpr int kLimit = 128 * kMebibyte;
  static constexpr const char* kEval = "/tensord.v1.TensorService/Eval";
  static constexpr const char* kUpload = "/tensord.v1.TensorService/Upload";

  LargeRequests()
      : ServerTest({fmt::format("--memory-limit={}", kLimit), "--max-message-size=32MiB", "--store=memory"}) {}

  static std::string Feeding(const std::string& data, const std::string& output = "x[0]") {
    auto request = Parse<v1::EvalRequest>(fmt::format(
        "outputs: '{}' raw: true feeds {{ key: 'x' value {{ dtype: 'uint8' shape: {} }} }}", output, data.size()));
    request.mutable_feeds()->at("x").set_data(data);
    return request.SerializeAsString();
  }

  // Makes the calls at once, and others on the same connection meanwhile, which must all succeed.
  std::vector<Status> AtOnce(int count, const std::function<Status(int)>& call) const {
    std::vector<std::future<Status>> calls;
    for (int i = 0; i < count; ++i) calls.push_back(std::async(std::launch::async, call, i));
    const std::string bystander = Feeding(std::string(kMebibyte, 'x'));
    std::vector<Status> statuses;
    for (auto& future : calls) {
      do {
        EXPECT_THAT(RawStream(channel_, kEval).Finish(bystander), Succeeds());
      } while (future.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready);
      statuses.push_back(future.get());
    }
    return statuses;
  }

  // ASan's allocator holds freed memory back.
  void ExpectPeakToGrowBy([[maybe_unused]] std::int64_t most) const {
#ifndef TENSORD_SANITIZED
    EXPECT_LT(server_.PeakResidentBytes() - at_rest_, most);
#endif
    EXPECT_TRUE(Eventually([&] { return Metric("tensord_memory_used_bytes") < kMebibyte; }));
  }

  std::shared_ptr<grpc::Channel> channel_ = OpenChannel(server_.address());
  std::int64_t at_rest_ = server_.PeakResidentBytes();
};

TEST_F(LargeRequests, ArriveIntactWhereverTheyAreCut) {
  RawStream upload(channel_, kUpload);
  std::string whole;
  std::vector<std::string> messages;
  for (const int edge : {64 << 10, 4 * kMebibyte}) {
    for (int size = edge - 6; size <= edge + 1; ++size) {
      v1::UploadRequest request;
      for (int i = 0; i < size; ++i) request.mutable_data()->push_back(static_cast<char>((whole.size() + i) % 251));
      whole += request.data();
      messages.push_back(request.SerializeAsString());
    }
  }
  upload.Send(Wire<v1::UploadRequest>(
      fmt::format("header {{ name: 'v' tensor {{ dtype: 'uint8' shape: {} }} }}", whole.size())));
  for (const std::string& message : messages) upload.Send(message);
  ASSERT_THAT(upload.Finish(Wire<v1::UploadRequest>("finish: true")), Succeeds());

  RawStream download(channel_, "/tensord.v1.TensorService/Download");
  download.Send(Wire<v1::DownloadRequest>("outputs: 'v'"));
  std::string stored;
  for (v1::DownloadResponse part; const auto bytes = download.Receive(); stored += part.data()) {
    ASSERT_TRUE(part.ParseFromString(*bytes));
  }
  EXPECT_TRUE(stored == whole);
}

TEST_F(LargeRequests, PastTheLimitAreNotBufferedByAnyMethod) {
  const std::vector<std::string> paths{"/no.Service/Method",
                                       "/grpc.health.v1.Health/Check",
                                       "/grpc.health.v1.Health/Watch",
                                       "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
                                       "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                                       "/inference.GRPCInferenceService/ModelInfer",
                                       kEval,
                                       kUpload};
  const std::string huge(64 * kMebibyte, 'x');
  const std::vector<Status> statuses =
      AtOnce(static_cast<int>(paths.size()), [&](int i) { return RawStream(channel_, paths[i]).Finish(huge); });
  EXPECT_THAT(statuses[0], FailsWith(grpc::UNIMPLEMENTED));
  EXPECT_THAT(std::vector(statuses.begin() + 1, statuses.end()),
              Each(FailsWith(grpc::RESOURCE_EXHAUSTED, {"larger than max (67108864 bytes"})));
  ExpectPeakToGrowBy(32 * kMebibyte);
}

TEST_F(LargeRequests, ThatInflatePastTheLimitTakeNoMemory) {
  const std::string bomb(33 * kMebibyte, 'x');
  EXPECT_THAT(AtOnce(8, [&](int) { return RawStream(channel_, kEval, {}, GRPC_COMPRESS_GZIP).Finish(bomb); }),
              Each(FailsWith(grpc::RESOURCE_EXHAUSTED, {"decompressed", "--max-message-size"})));
  ExpectPeakToGrowBy(32 * kMebibyte);
}

TEST_F(LargeRequests, InABurstTakeTurns) {
  const std::string request = Feeding(std::string(16 * kMebibyte, 'x'), "max(sort(x[::64]))");
  EXPECT_THAT(AtOnce(24, [&](int) { return RawStream(channel_, kEval).Finish(request); }), Each(Succeeds()));
  ExpectPeakToGrowBy(kLimit + 64 * kMebibyte);
}

TEST_F(LargeRequests, ThatAreCompressedTakeTurns) {
  const std::string request = Feeding(std::string(16 * kMebibyte, 'x'));
  EXPECT_THAT(AtOnce(12, [&](int) { return RawStream(channel_, kEval, {}, GRPC_COMPRESS_GZIP).Finish(request); }),
              Each(Succeeds()));
  ExpectPeakToGrowBy(kLimit + 64 * kMebibyte);
}

TEST_F(LargeRequests, ThatSwellWhenParsedTakeTurns) {
  constexpr int kCount = 2 * kMebibyte;
  auto request = Parse<v1::EvalRequest>(
      fmt::format("outputs: 'x[0]' feeds {{ key: 'x' value {{ dtype: 'int32' shape: {} }} }}", kCount));
  request.mutable_feeds()->at("x").mutable_int_values()->Resize(kCount, 1);
  const std::string bytes = request.SerializeAsString();
  EXPECT_THAT(AtOnce(16, [&](int) { return RawStream(channel_, kEval).Finish(bytes); }), Each(Succeeds()));
  ExpectPeakToGrowBy(kLimit + 64 * kMebibyte);
}

}  // namespace
}  // namespace tensord::testing
