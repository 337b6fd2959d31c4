#include "server/gate/call_outcome.h"

#include <gmock/gmock.h>
#include <grpcpp/support/status.h>
#include <gtest/gtest.h>

#include <new>
#include <stdexcept>
#include <string>

#include "core/base/error.h"
#include "server/gate/status_message.h"

namespace tensord::server {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Outcome OutcomeOf(const auto& exception, core::TimePoint deadline = core::TimePoint::max()) {
  try {
    throw exception;
  } catch (...) {
    return OutcomeOfCurrentException(deadline);
  }
}

TEST(CallOutcome, PassesOnTheCodeAndMessageOfCore) {
  const grpc::Status status = OutcomeOf(core::AlreadyExists("the name {} is taken", "x")).status;
  EXPECT_EQ(status.error_code(), grpc::ALREADY_EXISTS);
  EXPECT_EQ(status.error_message(), "the name x is taken");
}

TEST(CallOutcome, TellsACancellationFromADeadline) {
  EXPECT_EQ(OutcomeOf(core::Error(core::Code::kCancelled, "gone")).status.error_code(), grpc::CANCELLED);
  EXPECT_EQ(OutcomeOf(core::Error(core::Code::kCancelled, "gone"), core::Now()).status.error_code(),
            grpc::DEADLINE_EXCEEDED);
}

TEST(CallOutcome, AFailedAllocationIsResourceExhausted) {
  EXPECT_EQ(OutcomeOf(std::bad_alloc()).status.error_code(), grpc::RESOURCE_EXHAUSTED);
}

TEST(CallOutcome, AnythingElseIsInternalAndKeepsItsDetailsToTheLog) {
  const grpc::Status status = OutcomeOf(std::logic_error("a private detail")).status;
  EXPECT_EQ(status.error_code(), grpc::INTERNAL);
  EXPECT_THAT(status.error_message(), Not(HasSubstr("a private detail")));
  EXPECT_EQ(OutcomeOf(42).status.error_code(), grpc::INTERNAL);
}

TEST(CallOutcome, IsLoggedAsAnErrorOnlyIfTheServerIsAtFault) {
  EXPECT_EQ(OutcomeOf(std::logic_error("a detail")).level, LogLevel::kError);
  EXPECT_EQ(OutcomeOf(std::logic_error("a detail")).cause, "a detail");
  EXPECT_EQ(OutcomeOf(core::Unavailable("the store failed")).level, LogLevel::kError);
  EXPECT_EQ(OutcomeOf(Refusal(RefusalReason::kShutdown, core::Unavailable("stopping"))).level, LogLevel::kDebug);
  EXPECT_EQ(OutcomeOf(core::InvalidArgument("no")).level, LogLevel::kDebug);
}

TEST(CallOutcome, CutsLongMessages) {
  const std::string message = OutcomeOf(core::NotFound("{}", std::string(100'000, 'x'))).status.error_message();
  EXPECT_EQ(message, std::string(7000, 'x') + "...");
}

TEST(FitStatusMessage, CountsEscapesAndKeepsCharactersWhole) {
  const auto repeat = [](const std::string& text, int count) {
    std::string repeated;
    for (int i = 0; i < count; ++i) repeated += text;
    return repeated;
  };
  EXPECT_EQ(FitStatusMessage(repeat("%", 2333)), repeat("%", 2333));
  EXPECT_EQ(FitStatusMessage(repeat("%", 2334)), repeat("%", 2333) + "...");
  EXPECT_EQ(FitStatusMessage(repeat("€", 1000)), repeat("€", 7000 / 9) + "...");
}

}  // namespace
}  // namespace tensord::server
