#include <gmock/gmock.h>

#include <chrono>
#include <latch>
#include <thread>

#include "core/base/error.h"
#include "core/session/scope.h"
#include "core/session/session_table.h"

namespace tensord::core {
namespace {

using namespace std::chrono_literals;

class Sessions : public ::testing::Test {
 protected:
  // Adds one to a counter, unless the request is a repeat.
  void Count(Session& session, std::string_view request_id = "") {
    session.Write({.request_id = request_id, .receipt = [] { return Receipt{"Count", ""}; }}, never_,
                  [](Editor& editor) { editor.NextUid("n"); });
  }

  std::shared_ptr<Session> Acquire(const std::string& name) { return table_.Acquire({.name = name}, never_); }
  std::shared_ptr<Session> Create(const std::string& name, const SessionOptions& options) {
    table_.Create({.name = name}, options, "", never_);
    return Acquire(name);
  }

  int64_t CountOf(Session& session) {
    const auto state = session.Read(0, never_);
    const Counter* counter = state->uids.Find("n");
    return counter != nullptr ? counter->count : 0;
  }

  Cancellation never_;
  MemoryBudget memory_{1 << 20};
  Engine engine_{memory_, {}};
  TimePoint now_;
  SessionTable table_{engine_, {.clock = [this] { return now_; }}};
};

TEST_F(Sessions, ExpireOnlyAfterTheirLastUseEnds) {
  auto in_use = Create("s", {.idle_timeout = 10s});
  now_ += 1h;
  table_.Tend(never_);
  in_use.reset();
  now_ += 9s;
  EXPECT_NO_THROW(Acquire("s"));
  now_ += 10s;
  EXPECT_THROW(Acquire("s"), Error);
  table_.Tend(never_);
  EXPECT_EQ(memory_.used(), 0);
}

TEST_F(Sessions, LeaveNoPlanOfAReaderThatOutlastedAClear) {
  {
    const auto session = Create("s", {});
    const auto state = session->Read(0, never_);
    session->Write({}, never_, [](Editor& editor) { editor.Clear(); });
    Scope scope(*state, engine_, session->ResourcesFor(never_));
    scope.Evaluate(scope.OneTensor(scope.Parse("ones(3) * 2")));
    ASSERT_EQ(engine_.plans().stats().size, 1);
  }
  table_.Delete({.name = "s"}, 0, "", never_);
  EXPECT_EQ(engine_.plans().stats().size, 0);
  EXPECT_EQ(memory_.used(), 0);
}

TEST_F(Sessions, KeepARequestIdForTenMinutes) {
  const auto session = Acquire("");
  Count(*session, "id");
  now_ += 599s;
  table_.Tend(never_);
  Count(*session, "id");
  EXPECT_EQ(CountOf(*session), 1);
  now_ += 1s;
  table_.Tend(never_);
  Count(*session, "id");
  EXPECT_EQ(CountOf(*session), 2);
}

TEST_F(Sessions, RecallTheStepsOfARequestForADayAfterTheLast) {
  const auto session = Acquire("");
  const auto make_steps = [&](int64_t count) {
    for (int64_t number = 0; number < count; ++number) {
      const std::string id = std::to_string(number);
      session->Write({.request_id = id, .receipt = [] { return Receipt{"Count", ""}; }, .step = {{"all", number}}},
                     never_, [](Editor& editor) { editor.NextUid("n"); });
    }
  };
  for (int64_t count = 1; count <= 3; ++count) {
    make_steps(count);
    EXPECT_EQ(CountOf(*session), count);
    now_ += 23h;
    table_.Tend(never_);
  }
  now_ += 1h;
  table_.Tend(never_);
  make_steps(1);
  EXPECT_EQ(CountOf(*session), 4);
}

TEST_F(Sessions, KeepRequestIdsMoreBrieflyWhenTheyCrowdTheMemory) {
  const auto session = Acquire("");
  for (int i = 0; i < 1000; ++i) Count(*session, std::to_string(i));
  now_ += 29s;
  table_.Tend(never_);
  Count(*session, "0");
  EXPECT_EQ(CountOf(*session), 1000);
  now_ += 1s;
  table_.Tend(never_);
  EXPECT_LT(memory_.used(), memory_.limit() / 15);
  Count(*session, "999");
  EXPECT_EQ(CountOf(*session), 1000);
}

TEST_F(Sessions, AFailedWriteLeavesNothing) {
  const auto session = Acquire("");
  const auto fail_halfway = [](Editor& editor) {
    editor.NextUid("n");
    editor.Release("unknown");
  };
  EXPECT_THROW(session->Write({}, never_, fail_halfway), Error);
  EXPECT_EQ(CountOf(*session), 0);
  EXPECT_EQ(memory_.used(), 0);
}

TEST_F(Sessions, AReaderDoesNotWaitForAWriter) {
  const auto session = Acquire("");
  std::latch editing(1);
  std::latch read(1);
  std::jthread writer([&] {
    session->Write({}, never_, [&](Editor& editor) {
      editor.NextUid("n");
      editing.count_down();
      read.wait();
    });
  });
  editing.wait();
  EXPECT_EQ(CountOf(*session), 0);
  read.count_down();
  writer.join();
  EXPECT_EQ(CountOf(*session), 1);
}

TEST_F(Sessions, AWriteToADeletedSessionIsNotAcknowledged) {
  const auto session = Create("s", {});
  EXPECT_THROW(session->Write({}, never_, [&](Editor&) { table_.Delete({.name = "s"}, 0, "", never_); }), Error);
}

}  // namespace
}  // namespace tensord::core
