#include "tests/server/store_fixture.h"

#include <random>
#include <span>
#include <stdexcept>
#include <utility>

namespace tensord::testing {

void StoreFixture::Reopen() {
  Close();
  store_ = server::MakeSqlStore(open_(), {.clock = [this] { return now; }});
}

std::int64_t StoreFixture::Create(const std::string& name, std::optional<core::Duration> lease) {
  return store_->Create({.key = {.name = name}, .options = {.idle_timeout = lease}}, lease, never).value().id;
}

void StoreFixture::Commit(std::int64_t id, core::Commit commit) {
  commit.base_version = versions_[id];
  const std::optional<std::int64_t> version = store_->LockSession(id, never)->Apply(commit, resources);
  if (!version) throw std::runtime_error("the session is gone");
  versions_[id] = *version;
}

StoreFixture::Contents StoreFixture::Read(std::int64_t id, std::optional<std::int64_t> known_version) {
  struct Collector : core::Store::Reader {
    explicit Collector(StoreFixture& fixture) : owner(fixture) {}
    void Begin(const core::StoredSession& /*session*/, bool from_scratch) override {
      if (!from_scratch) contents["changes"];
    }
    void Take(const core::Record& record) override {
      std::string& text = contents[std::to_string(record.kind) + "/" + record.key] =
          record.erased ? "erased" : record.message;
      if (!record.data.empty()) text.append("|").append(server::AsText(record.data));
      for (const auto& blob : record.blobs) text += "|" + owner.BytesOf(*blob);
    }
    StoreFixture& owner;
    Contents contents;
  } collector(*this);
  if (!store_->Read(id, known_version, collector, never)) throw std::runtime_error("the session is gone");
  return collector.contents;
}

std::shared_ptr<const core::Blob> StoreFixture::BlobOf(const std::string& bytes) {
  const auto writer = store_->NewBlob(resources);
  writer->Append(std::as_bytes(std::span(bytes)));
  return writer->Finish();
}

std::string StoreFixture::BytesOf(const core::Blob& blob) {
  std::string bytes(blob.size(), '\0');
  core::BlobReader(blob, resources).Read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string Noise(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8U);
  return bytes;
}

}  // namespace tensord::testing
