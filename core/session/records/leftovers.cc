#include "core/session/records/leftovers.h"

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "core/session/editor.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"
#include "core/session/summary.h"

namespace tensord::core {
namespace {

// Loads a session with an empty tensor in place of each variable's value.
struct HollowLoader final : Store::Reader {
  explicit HollowLoader(const Resources& resources) : decoder({}, ids, resources) {
    records::Value value;
    Encode(TensorType{DType::kFloat32, {0}}, *value.mutable_type());
    empty_value = value.SerializeAsString();
  }

  void Begin(const StoredSession& session, bool /*from_scratch*/) override {
    stored = session;
    decoder.state().generation = session.info.summary.generation;
  }

  void Take(const Record& record) override {
    if (RecordKind(record.kind) == RecordKind::kPatch) return decoder.Apply({.kind = record.kind, .key = record.key});
    if (RecordKind(record.kind) != RecordKind::kValue) return decoder.Apply(record);
    value_bytes[record.key] = record.blobs.empty() ? std::ssize(record.data) : record.blobs[0]->size();
    decoder.Apply({.kind = record.kind, .key = record.key, .message = empty_value});
  }

  SourceIds ids;
  Decoder decoder;
  std::string empty_value;
  StoredSession stored;
  std::map<std::string, int64_t> value_bytes;  // By the key of the record.
};

}  // namespace

void ReleaseLeftovers(Store& store, int64_t session, std::span<const std::string> names,
                      const Cancellation& cancellation) {
  MemoryBudget memory(INT64_MAX);
  const Resources resources{memory, cancellation};
  const std::unique_ptr<Store::Lock> lock = store.LockSession(session, cancellation);
  HollowLoader loader(resources);
  if (!store.Read(session, std::nullopt, loader, cancellation)) return;
  const State& before = loader.decoder.state();
  ExpectCounts(before, loader.stored.info.summary);

  Editor editor(before, resources);
  for (const std::string& name : names) {
    if (editor.state().names.Find(name) != nullptr) editor.Release(name);
  }
  Encoder encoder(before, editor.state(), loader.ids, store, resources);
  Commit commit{.base_version = loader.stored.version, .records = encoder.Run(), .summary = Summarize(editor.state())};
  // A release changes no value, so each of these records is an erasure.
  for (const Record& record : commit.records) {
    if (RecordKind(record.kind) == RecordKind::kValue) loader.value_bytes.erase(record.key);
  }
  for (const auto& [key, bytes] : loader.value_bytes) {
    commit.summary.variable_bytes += bytes;
    commit.summary.stored_bytes += bytes;
  }
  if (!commit.records.empty()) lock->Apply(commit, resources);
}

}  // namespace tensord::core
