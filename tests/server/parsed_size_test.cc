#include "server/gate/parsed_size.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>

#include "core/base/cancellation.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::server {
namespace {

std::optional<std::int64_t> Estimate(const std::string& bytes) {
  constexpr int kBlock = 1000;  // So that fields straddle blocks.
  const auto size = static_cast<int>(bytes.size());
  google::protobuf::io::ArrayInputStream wire(bytes.data(), size, kBlock);
  return ParsedSize(*v1::EvalRequest::descriptor(), wire, size, core::Cancellation());
}

void ExpectBounded(const std::string& piece) {
  for (std::string bytes = piece; bytes.size() < 100'000; bytes += bytes + piece) {
    v1::EvalRequest request;
    const size_t empty = request.SpaceUsedLong();
    ASSERT_TRUE(request.ParseFromString(bytes));
    EXPECT_GE(Estimate(bytes).value_or(0), request.SpaceUsedLong() - empty);
    EXPECT_LE(Estimate(bytes).value_or(0), kMostParsedBytesPerByte * std::ssize(bytes));
  }
}

TEST(ParsedSize, BoundsWhatTheParserTakes) {
  for (const char* text :
       {"nodes {}", "outputs: ''", "nodes { args { tensor {} } }", "nodes { kwargs { key: 'k' value { list {} } } }",
        "nodes { args { tensor { int_values: [1, 2, 3, 4, 5, 6, 7, 8, 9] values: [1, 2, 3] } } }",
        "feeds { key: 'x' value { data: 'abc' } }"}) {
    SCOPED_TRACE(text);
    v1::EvalRequest request;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request));
    ExpectBounded(request.SerializeAsString());
  }
}

TEST(ParsedSize, CountsUnknownFieldsAndThoseOfTheWrongType) {
  for (const char* piece : {"\xf8\x07\x01", "\xfa\x07\x01x", "\x08\x01"}) ExpectBounded(piece);
}

TEST(ParsedSize, OfDataIsLittleMoreThanItsLength) {
  v1::EvalRequest request;
  (*request.mutable_feeds())["x"].mutable_data()->resize(1'000'000);
  EXPECT_NEAR(static_cast<double>(Estimate(request.SerializeAsString()).value_or(0)), 1'001'000, 1000);
}

TEST(ParsedSize, RefusesWhatIsCutShortOrNestedTooDeep) {
  v1::EvalRequest request;
  v1::Argument* argument = request.add_nodes()->add_args();
  const std::string shallow = request.SerializeAsString();
  EXPECT_EQ(Estimate(shallow.substr(0, shallow.size() - 1)), std::nullopt);
  for (int i = 0; i < 49; ++i) argument = argument->mutable_list()->add_items();
  EXPECT_NE(Estimate(request.SerializeAsString()), std::nullopt);
  argument->mutable_list();
  EXPECT_EQ(Estimate(request.SerializeAsString()), std::nullopt);
}

}  // namespace
}  // namespace tensord::server
