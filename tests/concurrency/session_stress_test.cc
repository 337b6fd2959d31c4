#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <optional>

#include "core/base/error.h"
#include "core/session/scope.h"
#include "core/session/session_table.h"
#include "server/stores/sql_store.h"
#include "server/stores/sqlite_database.h"
#include "tests/concurrency/crowd.h"
#include "tests/support/scratch_folder.h"

namespace tensord::core {
namespace {

using namespace std::chrono_literals;
using testing::Crowd;

// The parameter says whether the sessions are on SQLite, where each is unloaded as soon as nobody uses it.
class SessionsUnderLoad : public ::testing::TestWithParam<bool> {
 protected:
  ~SessionsUnderLoad() override {
    table_.reset();
    EXPECT_EQ(memory_.used(), 0);
  }

  // What the server's own threads do.
  void KeepHouse(Crowd& crowd) {
    crowd.Meanwhile([&] { table_->Tend(never_); });
    crowd.Meanwhile([&] {
      if (store_) store_->Sweep(never_);
      EXPECT_THAT(table_->List({}, 100, never_), ::testing::Not(::testing::IsEmpty()));
      EXPECT_GE(table_->totals().variable_bytes, 0);
      EXPECT_LE(engine_.plans().stats().size, kMostPlans);
    });
  }

  void Write(const SessionKey& key, FunctionRef<void(Scope&, Editor&)> edit, Session::WriteRequest request = {}) {
    const auto session = table_->Acquire(key, never_);
    request.receipt = [] { return Receipt{"Write", ""}; };
    session->Write(request, never_, [&](Editor& editor) {
      Scope scope(editor.state(), engine_, session->ResourcesFor(never_));
      edit(scope, editor);
    });
  }

  double Read(const SessionKey& key, const std::string& text) {
    const auto session = table_->Acquire(key, never_);
    const auto state = session->Read(0, never_);
    Scope scope(*state, engine_, session->ResourcesFor(never_));
    return std::get<Tensor>(Evaluate(scope, text)).at(0).ToDouble();
  }

  static AnyTensor Evaluate(Scope& scope, const std::string& text) {
    return scope.Evaluate(scope.OneTensor(scope.Parse(text)));
  }

  // Adds one to `count`, and to each element of `many`, which is large enough to be stored as a blob.
  static constexpr auto kIncrement = [](Scope& scope, Editor& editor) {
    for (const auto& [name, zero] : {std::pair("count", "0.0"), std::pair("many", "zeros((300000,))")}) {
      if (editor.state().names.Find(name) == nullptr) editor.CreateVariable(name, Evaluate(scope, zero), true);
      editor.Assign(*scope.FindVariable(name).source, Evaluate(scope, fmt::format("{} + 1", name)));
    }
  };

  // Lets `action` lose a race with one that removes what it needs, or makes what it would.
  static void MayLoseARace(FunctionRef<void()> action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.code() != Code::kNotFound && error.code() != Code::kAlreadyExists) throw;
    }
  }

  static constexpr int64_t kMostPlans = 4;

  const Cancellation never_;
  testing::ScratchFolder folder_;
  MemoryBudget memory_{int64_t{1} << 30};
  Engine engine_{memory_, {.threads = 3, .most_plans = kMostPlans}};
  std::unique_ptr<Store> store_ = GetParam() ? server::MakeSqlStore(server::OpenSqlite(folder_.path())) : nullptr;
  std::optional<SessionTable> table_{std::in_place, engine_,
                                     SessionTableOptions{.store = store_.get(), .unload_after = 0s}};
};

TEST_P(SessionsUnderLoad, LoseNoWriteRepeatNoneAndShowOnlyWholeOnes) {
  const std::array<SessionKey, 2> keys{{{"one", "default"}, {"two", "default"}}};
  constexpr int kRounds = 15;
  for (const SessionKey& key : keys) Write(key, kIncrement);
  {
    Crowd crowd;
    KeepHouse(crowd);
    // Each session has four writers, of which two by two send the same requests.
    crowd.Repeat(8, kRounds, [&](int thread, int round) {
      Write(keys[thread % 2], kIncrement, {.request_id = fmt::format("{}-{}", thread / 4, round)});
    });
    for (const SessionKey& key : keys) {
      crowd.Meanwhile([&, seen = 0.0]() mutable {
        EXPECT_EQ(Read(key, "many[-1] - count"), 0);
        const double count = Read(key, "count");
        EXPECT_GE(count, std::exchange(seen, count));
      });
    }
  }
  for (const SessionKey& key : keys) EXPECT_EQ(Read(key, "min(many)"), 1 + 2 * kRounds);
}

TEST_P(SessionsUnderLoad, AreCreatedClearedDeletedAndExpireWhileInUse) {
  const auto key_of = [](int number) { return SessionKey{.name = fmt::format("s{}", number % 3)}; };
  std::atomic<int> written = 0;
  {
    Crowd crowd;
    KeepHouse(crowd);
    crowd.Repeat(3, 40, [&](int thread, int round) {
      const SessionKey key = key_of(thread + round);
      const SessionOptions options{.ephemeral = round % 4 == 0, .idle_timeout = round % 5 == 0 ? 1ms : 1h};
      MayLoseARace([&] { table_->Create(key, options, "", never_); });
      MayLoseARace([&] { Write(key, kIncrement), ++written; });
      MayLoseARace([&] { EXPECT_EQ(Read(key, "many[0] - count"), 0); });
      if (round % 3 == 0) MayLoseARace([&] { table_->Delete(key_of(thread), 0, "", never_); });
    });
    crowd.Repeat(2, 40, [&](int, int round) {
      MayLoseARace([&] { Write(key_of(round), [](Scope&, Editor& editor) { editor.Clear(); }, {.clears = true}); });
      MayLoseARace([&] { EXPECT_EQ(Read(key_of(round + 1), "many[0] - count"), 0); });
    });
  }
  EXPECT_GT(written, 0);
  for (int number = 0; number < 3; ++number) MayLoseARace([&] { table_->Delete(key_of(number), 0, "", never_); });
  EXPECT_THAT(table_->List({}, 100, never_), ::testing::SizeIs(1));
}

// There are more graphs than the cache holds, and each product packs the weights or finds them packed.
TEST_P(SessionsUnderLoad, SharePlansAndPackedWeights) {
  const std::array<SessionKey, 2> keys{{{"one", "default"}, {"two", "default"}}};
  const auto renew_weights = [](Scope& scope, Editor& editor) {
    editor.Clear();
    editor.CreateVariable("w", Evaluate(scope, "ones((128, 96))"), true);
  };
  for (const SessionKey& key : keys) Write(key, renew_weights);
  {
    Crowd crowd;
    KeepHouse(crowd);
    crowd.Repeat(4, 40, [&](int thread, int round) {
      const int64_t rows = 64 + round / 2 % (kMostPlans + 2);
      EXPECT_EQ(Read(keys[thread % 2], fmt::format("sum(relu(ones(({}, 128)) @ w))", rows)),
                static_cast<double>(rows * 128 * 96));
    });
    crowd.Repeat(1, 10, [&](int, int round) { Write(keys[round % 2], renew_weights); });
  }
  EXPECT_GT(engine_.plans().stats().hits, 0);
  EXPECT_GT(engine_.plans().stats().misses, kMostPlans);
}

INSTANTIATE_TEST_SUITE_P(, SessionsUnderLoad, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "OnSqlite" : "InMemory"; });

}  // namespace
}  // namespace tensord::core
