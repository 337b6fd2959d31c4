// Tensors that do not fit in a message, and graphs and workloads that are large in other ways.

#include <numeric>
#include <utility>

#include "tests/client/matchers.h"
#include "tests/client/served.h"
#include "tests/support/constants.h"

namespace tensord {
namespace {

using ::testing::IsEmpty;

// 0, 1, 2 and so on as int32, so that a misplaced chunk shows.
Array Counting(std::int64_t bytes) {
  std::string elements(bytes, '\0');
  auto* first = reinterpret_cast<std::int32_t*>(elements.data());
  const std::int64_t count = bytes / std::int64_t{sizeof(*first)};
  std::iota(first, first + count, 0);
  return {DType::kInt32, {count}, std::move(elements)};
}

class Large : public Served {
 protected:
  using Served::Served;

  double Calls(const std::string& method, const std::string& type) const {
    return server_.Metric("grpc_server_started_total{grpc_method=\"" + method +
                          R"(",grpc_service="tensord.v1.TensorService",grpc_type=")" + type + "\"}");
  }
  double Uploads() const { return Calls("Upload", "client_stream"); }
  double Holds() const { return Calls("Hold", "bidi_stream"); }
  double Downloads() const { return Calls("Download", "server_stream"); }
};

// Arrays are compared with EXPECT_TRUE, since a failure would otherwise print them whole.
TEST_F(Large, VariablesAreUploadedOnceTheyPassFourMebibytes) {
  session_.CreateVariable(Counting(3 * kMebibyte));
  EXPECT_EQ(Uploads(), 0);

  const Array value = Counting(5 * kMebibyte + 4);
  const Tensor v = session_.CreateVariable(value, {.trainable = false});
  EXPECT_EQ(v.name(), "variable_1");
  EXPECT_FALSE(v.Describe().trainable);
  EXPECT_TRUE(v.Eval() == value);

  const Array reversed = v[Slice{.step = -1}].Eval();
  session_.Assign(v, reversed);
  EXPECT_ERROR(session_.Assign(v, Counting(6 * kMebibyte)), INVALID_ARGUMENT, "its new value is");
  EXPECT_THROW(session_.CreateVariable(value, {.name = v.name()}), AlreadyExistsError);
  EXPECT_TRUE(v.Eval() == reversed);
  EXPECT_EQ(Uploads(), 4);

  const Tensor wide = session_.CreateVariable(value, {.dtype = DType::kFloat64});
  EXPECT_EQ(wide[-1].Eval(), Array(static_cast<double>(value.size() - 1)));
  EXPECT_EQ(session_.Describe().info.name_count, 3);
}

TEST(SmallSession, RefusesAnUploadAboveItsLimit) {
  const testing::ServerProcess server({"--session-memory-limit=2MiB"});
  const Session session = Client(server.address()).DefaultSession();
  EXPECT_THAT([&] { session.CreateVariable(Counting(8 * kMebibyte)); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("--session-memory-limit")));
}

TEST_F(Large, SparseValuesGoBothWaysInChunks) {
  const Array values = Counting(kMebibyte);
  std::vector<std::int64_t> indices;
  for (std::int64_t i = 0; i < values.size(); ++i) indices.insert(indices.end(), {i * 3, i % 1000});
  const Array sparse = Array::Sparse({1'000'000, 1'000'000}, indices, values);
  const Tensor v = session_.CreateVariable(sparse);
  const std::vector<Array> results = session_.EvalAll({Zeros({65 * kMebibyte}, "uint8"), v, Zeros({0, 2}), Array(7)});
  EXPECT_TRUE(results.at(1) == sparse);
  EXPECT_EQ(results.at(2).shape(), Shape({0, 2}));
  EXPECT_EQ(results.at(3), Array(7));
  EXPECT_EQ(Uploads(), 1);
  EXPECT_EQ(Downloads(), 1);
}

TEST_F(Large, FeedsAreStagedOnlyBeyondTheInlineLimit) {
  const Array value = Counting(65 * kMebibyte);
  const Array last(static_cast<int>(value.size() - 1));
  EXPECT_EQ(session_.Eval("a[-1]", {{"a", value}}), last);
  EXPECT_EQ(Holds(), 0);
  EXPECT_EQ(session_.Eval("a[-1] + b[0]", {{"a", value}, {"b", value}}), last);
  EXPECT_EQ(Holds(), 1);
  EXPECT_EQ(Uploads(), 0);
  EXPECT_THAT(session_.Describe().tensors, IsEmpty());
}

TEST_F(Large, ACallWithoutUpdatesFallsBackToDownload) {
  const Tensor x = session_.CreatePlaceholder({kUnknownSize}, {.dtype = DType::kInt32});
  const Tensor y = session_.CreatePlaceholder({}, {.dtype = DType::kInt32});
  const Tensor range = Arange(17 * kMebibyte) * y + Sum(x);
  const Function pure = session_.CreateFunction({x, y}, {range, y});
  const Array expected = Counting(68 * kMebibyte);
  const Array x_value({2}, {-1, 1});
  EXPECT_TRUE(pure.Call({x_value}, {{y, Array(1)}}) == std::vector({expected, Array(1)}));
  EXPECT_TRUE(pure.OpenStream().Call({x_value, Array(1)}).at(0) == expected);
  EXPECT_EQ(Downloads(), 2);

  const Tensor count = session_.CreateVariable(Array(0));
  EXPECT_TRUE(session_.CreateFunction({x, y}, {range}, {{count, count + 1}}).Call({x_value, Array(1)}).at(0) ==
              expected);
  EXPECT_EQ(count.Item<int>(), 1);
  EXPECT_EQ(Downloads(), 2);
}

TEST_F(Large, MoreThanTwoGibibytesMakeTheRoundTrip) {
  // A period that divides no chunk's size tells the chunks apart, and repeating it is quick in an unoptimised build.
  const Array period = Counting(4 * 1'000'003);
  std::string bytes;
  const std::size_t periods = std::size_t{2048} * kMebibyte / period.bytes().size() + 1;
  bytes.reserve(periods * period.bytes().size());
  for (std::size_t i = 0; i < periods; ++i) bytes += period.bytes();
  const Shape shape{std::ssize(bytes)};
  const Array value(DType::kUInt8, shape, std::move(bytes));
  EXPECT_TRUE(session_.CreateVariable(value).Eval() == value);
}

class SmallMessages : public Large {
 protected:
  SmallMessages() : Large({"--max-message-size=2MiB"}) {}
};

TEST_F(SmallMessages, WhatTheServerRefusesIsStagedAndThenReleased) {
  const Array value = Counting(3 * kMebibyte);
  const Array last(static_cast<int>(value.size() - 1));
  EXPECT_EQ(session_.Eval("a[-1]", {{"a", value}}), last);
  EXPECT_ERROR(session_.Eval("a +", {{"a", value}}), INVALID_ARGUMENT, "column");
  const Tensor constant = session_.Define(Maximum(value, value), "constant");
  EXPECT_TRUE(constant.Eval() == value);

  const Tensor total = session_.CreateVariable(value);
  const Tensor x = session_.CreatePlaceholder(value.shape(), {.dtype = DType::kInt32});
  const Function add = session_.CreateFunction({x}, {}, {{total, total + x}});
  add.Call({value});
  add.OpenStream().Call({}, {{x, value}});
  EXPECT_EQ(total[-1].Item<int>(), 3 * last.Item<int>());

  const SessionInfo left = session_.Describe().info;
  EXPECT_EQ(left.name_count, 4);
  EXPECT_EQ(left.variable_count, 1);
}

class LittleMemory : public Large {
 protected:
  LittleMemory() : Large({"--memory-limit=16MiB"}) {}
};

TEST_F(LittleMemory, WhatDoesNotFitInlineIsStagedAndComputedInBatches) {
  const Array value(DType::kInt32, {kMebibyte, 2}, std::string(Counting(8 * kMebibyte).bytes()));
  EXPECT_TRUE(session_.Eval("max(a @ ones((2, 8), 'int32'), axis=1) < 0", {{"a", value}}) ==
              Array(DType::kBool, {kMebibyte}, std::string(kMebibyte, '\0')));
  EXPECT_EQ(Holds(), 1);
}

// The session is ephemeral, so that no receipts are kept. It is itself charged a few bytes.
class Workloads : public Served {
 protected:
  Workloads() {
    session_ = client_.CreateSession({.ephemeral = true});
    empty_ = MemoryUsed();
  }

  double MemoryUsed() const { return server_.Metric("tensord_memory_used_bytes"); }

  double empty_ = 0;
};

TEST_F(Workloads, AGraphAHundredThousandOpsDeepIsBuiltEvaluatedDifferentiatedAndCleared) {
  constexpr int kPairs = 50'000;
  constexpr double kFactor = 1.00001;
  const Tensor x = session_.CreateVariable(Array(1.0));
  Tensor y = x;
  double slope = 1;
  for (int i = 0; i < kPairs; ++i) {
    y = y * kFactor + x;
    slope = slope * kFactor + 1;
  }
  y = session_.Define(y);
  session_.Assign(x, Array(2.0));
  EXPECT_NEAR(y.Item<double>(), 2 * slope, 1e-9 * slope);
  EXPECT_NEAR(Gradients(y, {x})[0].Item<double>(), slope, 1e-9 * slope);
  session_.Clear();
  EXPECT_EQ(MemoryUsed(), empty_);
}

TEST_F(Workloads, FiveThousandRoundsOfBuildTrainAndClearLeaveNothing) {
  const Array batch({8, 16}, std::vector<float>(128, 0.5F));
  const auto run_rounds = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const Tensor w = session_.CreateVariable(Ones({16, 16}) / 16);
      const Tensor x = session_.CreatePlaceholder({kUnknownSize, 16});
      const Tensor loss = Mean(Square(Tanh(Matmul(x, w))));
      const Function step = session_.CreateFunction({x}, {loss}, {{w, w - Gradients(loss, {w})[0]}});
      const auto before = step.Call({batch}).at(0).Item<float>();
      ASSERT_LT(step.OpenStream().Call({batch}).at(0).Item<float>(), before);
      session_.Clear();
    }
  };
  run_rounds(1000);  // Until then, gRPC's threads and the heap's caches are still growing.
  const std::int64_t early = server_.ResidentBytes();
  run_rounds(5000);
  RecordProperty("resident_bytes", std::to_string(early) + " then " + std::to_string(server_.ResidentBytes()));
  EXPECT_EQ(MemoryUsed(), empty_);
  EXPECT_LE(server_.ResidentBytes(), early + early / 20);
}

}  // namespace
}  // namespace tensord
