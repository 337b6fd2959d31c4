// How a tenant's limit on stored bytes applies to a blob that is still being written.

#include "core/session/tenant.h"

#include <gmock/gmock.h>

#include <array>
#include <utility>

#include "server/stores/sqlite_database.h"
#include "tests/server/store_fixture.h"
#include "tests/support/scratch_folder.h"

namespace tensord::testing {
namespace {

class CountingDatabase final : public server::Database {
 public:
  CountingDatabase(std::unique_ptr<Database> database, int& transactions)
      : database_(std::move(database)), transactions_(transactions) {}

  bool shared() const override { return database_->shared(); }
  std::unique_ptr<server::Transaction> Begin(Access access, const core::Cancellation& cancellation) override {
    ++transactions_;
    return database_->Begin(access, cancellation);
  }
  void Shrink(const core::Cancellation& cancellation) override { database_->Shrink(cancellation); }

 private:
  std::unique_ptr<Database> database_;
  int& transactions_;
};

TEST(TenantMeter, AsksTheStoreOnceForEachMebibyteAndStopsAtTheLimit) {
  const ScratchFolder folder;
  int transactions = 0;
  const auto store =
      server::MakeSqlStore(std::make_unique<CountingDatabase>(server::OpenSqlite(folder.path()), transactions));
  transactions = 0;
  core::MemoryBudget memory(1 << 30);
  const core::Cancellation never;
  core::Tenant tenant("", {.holdings = {.bytes = 3 << 20}}, memory, store.get());
  const auto writer = tenant.Meter(core::WriteBlobToMemory({memory, never}), never);
  const auto append_kibibytes = [&](int count) {
    const std::array<std::byte, 1024> kibibyte{};
    for (int done = 0; done < count; ++done) writer->Append(kibibyte);
  };

  append_kibibytes(3 * 1024);
  EXPECT_EQ(transactions, 3);
  EXPECT_THAT([&] { append_kibibytes(1024); }, ThrowsError(core::Code::kResourceExhausted, "--max-tenant-stored-size"));
}

}  // namespace
}  // namespace tensord::testing
