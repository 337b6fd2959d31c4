#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/session/store.h"
#include "server/stores/sql_store.h"

namespace tensord::testing {

// A store, with shorthands for tests. It keeps time by `now`.
class StoreFixture {
 public:
  using Opener = std::function<std::unique_ptr<server::Database>()>;
  // By "KIND/KEY": a record's message, its data, and the contents of its blobs, joined by "|".
  using Contents = std::map<std::string, std::string>;

  explicit StoreFixture(Opener open) : open_(std::move(open)) { Reopen(); }

  core::Store* operator->() { return store_.get(); }
  void Close() { store_.reset(); }
  void Reopen();

  // Gives the new session's id.
  std::int64_t Create(const std::string& name, std::optional<core::Duration> lease = {});
  // On top of the latest version.
  void Commit(std::int64_t id, core::Commit commit);
  void Put(std::int64_t id, std::vector<core::Record> records) { Commit(id, {.records = std::move(records)}); }
  // After the last commit made here.
  std::int64_t VersionOf(std::int64_t id) { return versions_[id]; }
  // Throws std::runtime_error if the session is gone. If the store gives only changes, there is an entry "changes", and
  // an erased record is "erased".
  Contents Read(std::int64_t id, std::optional<std::int64_t> known_version = {});

  std::shared_ptr<const core::Blob> BlobOf(const std::string& bytes);
  std::string BytesOf(const core::Blob& blob);

  std::chrono::system_clock::time_point now = std::chrono::system_clock::now();
  core::MemoryBudget memory{std::int64_t{1} << 30};
  const core::Cancellation never;
  const core::Resources resources{memory, never};

 private:
  Opener open_;
  std::unique_ptr<core::Store> store_;
  std::map<std::int64_t, std::int64_t> versions_;
};

// Matches a function that throws such an error.
inline auto ThrowsError(core::Code code, const std::string& mention) {
  using ::testing::Property;
  return ::testing::Throws<core::Error>(
      AllOf(Property(&core::Error::code, code), Property(&core::Error::what, ::testing::HasSubstr(mention))));
}

// `size` bytes that differ with `seed`, and do not repeat.
std::string Noise(std::size_t size, unsigned seed = 1);

}  // namespace tensord::testing
