#include "core/session/durable_session.h"

#include <chrono>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "core/base/text.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"

namespace tensord::core {
namespace {

constexpr std::chrono::minutes kLongestLoad{30};

}  // namespace

// Reads the latest version, on top of the one in memory if the store can tell the difference. Needs `syncing_`.
class DurableSession::Loader final : public Store::Reader {
 public:
  enum class Extent : uint8_t { kEverything, kWhatAClearKeeps };

  // `ids` become those of the result. For everything, they are the session's.
  Loader(DurableSession& session, SourceIds& ids, Extent extent, const Cancellation& cancellation)
      : session_(session), ids_(ids), extent_(extent), cancellation_(cancellation) {
    if (extent == Extent::kEverything && session.version_ != kNotLoaded) known_version_ = session.version_;
  }

  // Null if the version in memory is the latest.
  std::shared_ptr<const State> Load() {
    bool found = false;
    std::shared_ptr<const State> state;
    try {
      found = extent_ == Extent::kEverything
                  ? session_.store_.Read(session_.id_, known_version_, *this, cancellation_)
                  : session_.store_.ReadLasting(session_.id_, salvages(), *this, cancellation_);
      if (found && decoder_) state = std::make_shared<const State>(std::move(*decoder_).Finish());
      if (state && extent_ == Extent::kEverything) ExpectCounts(*state, summary_);
    } catch (const Error& error) {
      if (error.code() == Code::kDataLoss) session_.reported_damage_ = true;
      throw error.At("loading the session " + Quoted(session_.key().name));
    }
    if (!found) session_.FailDeleted();
    return state;
  }

  bool has_begun() const { return decoder_.has_value(); }
  int64_t version() const { return version_; }

 private:
  // A clear is the way out for a damaged session, but must not be the silent end of its files.
  bool salvages() const { return extent_ == Extent::kWhatAClearKeeps && session_.reported_damage_; }

  void Begin(const StoredSession& stored, bool from_scratch) override {
    version_ = stored.version;
    summary_ = stored.info.summary;
    if (version_ == StoredSession::kDamaged) summary_.generation = FirstGeneration();
    if (version_ == known_version_) return;
    if (from_scratch) {
      session_.Unload();  // There may be no room for both.
      ids_ = {};
    }
    decoder_.emplace(from_scratch ? State{.generation = summary_.generation} : *session_.cached(), ids_,
                     session_.ResourcesFor(cancellation_));
  }

  void Take(const Record& record) override {
    const bool has_lost_contents = RecordKind(record.kind) == RecordKind::kFile && record.blobs.size() != 1;
    if (!salvages() || !has_lost_contents) decoder_->Apply(record);
  }

  DurableSession& session_;
  SourceIds& ids_;
  Extent extent_;
  const Cancellation& cancellation_;
  std::optional<int64_t> known_version_;
  std::optional<Decoder> decoder_;
  int64_t version_ = 0;
  Summary summary_;
};

class DurableSession::StoreTransaction final : public Transaction {
 public:
  StoreTransaction(DurableSession& session, const WriteRequest& request, const Cancellation& cancellation)
      : session_(session),
        request_(request),
        resources_(session.ResourcesFor(cancellation)),
        lock_(session.store_.LockSession(session.id_, cancellation)) {}

  std::optional<Receipt> FindReceipt(std::string_view request_id) override {
    return session_.store_.FindReceipt(session_.id_, request_id, resources_.cancellation);
  }

  std::shared_ptr<const State> Base() override {
    const CancellableMutex::Lock syncing(session_.syncing_, resources_.cancellation);
    if (const std::optional<int64_t> version = lock_->version()) session_.Expect(*version);
    if (request_.clears && !session_.is_current()) {
      SourceIds unused;
      Loader loader(session_, unused, Loader::Extent::kWhatAClearKeeps, resources_.cancellation);
      base_ = loader.Load();
      base_version_ = loader.version();
    } else {
      if (!session_.is_current()) session_.CatchUp(resources_.cancellation);
      base_ = session_.cached();
      base_version_ = session_.version_;
    }
    return base_;
  }

  void Commit(Change change) override {
    const CancellableMutex::Lock syncing(session_.syncing_, resources_.cancellation);
    const bool cleared = change.state->generation != base_->generation;
    if (!cleared && session_.cached() != base_) {
      throw Unavailable("the session {} lost its lock in the store, so the call changed nothing; send it again",
                        Quoted(session_.key().name));
    }
    const State nothing;
    SourceIds fresh_ids;
    SourceIds& ids = cleared ? fresh_ids : session_.ids_;
    Encoder encoder(cleared ? nothing : *base_, *change.state, ids, session_.store_, resources_);
    const int64_t version = Save({.base_version = base_version_,
                                  .replaces_all = cleared,
                                  .records = encoder.Run(),
                                  .summary = change.summary,
                                  .request_id = request_.request_id,
                                  .receipt = std::move(change.receipt)});
    if (change.state->values_for_store.size() > 0) return session_.Unload();
    try {
      encoder.Renumber(ids);
      if (cleared) session_.ids_ = std::move(fresh_ids);
      session_.Adopt(std::move(change.state), version);
    } catch (...) {
      session_.Unload();
      throw;
    }
  }

 private:
  int64_t Save(const core::Commit& commit) {
    try {
      if (const std::optional<int64_t> version = lock_->Apply(commit, resources_)) return *version;
    } catch (const Error& error) {
      // It may have been committed all the same, so the next call has to ask the store.
      if (error.code() == Code::kUnavailable) ++session_.doubts_;
      throw;
    }
    session_.FailDeleted();
  }

  DurableSession& session_;
  const WriteRequest& request_;
  Resources resources_;
  std::unique_ptr<Store::Lock> lock_;
  std::shared_ptr<const State> base_;
  int64_t base_version_ = 0;
};

DurableSession::DurableSession(const StoredSession& stored, Tenant& tenant, Engine& engine, Store& store)
    : Session(stored.info, tenant, engine),
      id_(stored.id),
      expected_bytes_(stored.info.summary.variable_bytes),
      store_(store) {}

std::shared_ptr<const State> DurableSession::Latest(const Cancellation& cancellation) {
  if (std::shared_ptr<const State> state = is_current() ? cached() : nullptr) return state;
  const CancellableMutex::Lock syncing(syncing_, cancellation);
  if (!is_current()) CatchUp(cancellation);
  return cached();
}

std::unique_ptr<Session::Transaction> DurableSession::Begin(const WriteRequest& request,
                                                            const Cancellation& cancellation) {
  return std::make_unique<StoreTransaction>(*this, request, cancellation);
}

void DurableSession::CatchUp(const Cancellation& cancellation) {
  const int64_t doubts = doubts_;
  try {
    if (version_ != kNotLoaded) Load(cancellation);
  } catch (const Error& error) {
    // The new values may fit once the old ones have gone.
    if (error.code() != Code::kResourceExhausted || version_ != kNotLoaded) throw;
  }
  // A load goes on without its caller. Otherwise a large session would never open for calls with short deadlines.
  if (version_ == kNotLoaded) {
    Borrower::AwaitLoad(memory(), expected_bytes_);
    Borrower::WithRoom(memory(), 0, [&] { Load(Cancellation(Now() + kLongestLoad)); });
  }
  doubts_settled_ = doubts;
}

void DurableSession::Load(const Cancellation& cancellation) {
  Loader loader(*this, ids_, Loader::Extent::kEverything, cancellation);
  try {
    if (std::shared_ptr<const State> state = loader.Load()) Adopt(std::move(state), loader.version());
  } catch (...) {
    if (loader.has_begun()) Unload();  // The ids may be half changed.
    throw;
  }
}

void DurableSession::Unload() {
  version_ = kNotLoaded;
  Publish(nullptr);
}

void DurableSession::Adopt(std::shared_ptr<const State> state, int64_t version) {
  Publish(std::move(state));
  version_ = version;
  reported_damage_ = false;
}

uint64_t FirstGeneration() { return (RandomBits() >> 12U) + 1; }

}  // namespace tensord::core
