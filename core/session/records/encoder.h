#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/session/records/kinds.h"
#include "core/session/records/records.pb.h"
#include "core/session/records/source_ids.h"
#include "core/session/state.h"
#include "core/session/store.h"

namespace tensord::core {

// The most bytes of a value that a record holds itself.
inline constexpr int64_t kLargestInlineValue = int64_t{64} << 10;

// Turns the difference between two versions of a session into records, at a cost that follows that difference. Borrows
// its arguments, and so do the records.
class Encoder {
 public:
  // `ids` are those of `before`.
  Encoder(const State& before, const State& after, const SourceIds& ids, Store& store, const Resources& resources);

  // Large values go to the store as blobs on the way.
  std::vector<Record> Run();
  // Makes the ids of `before` those of `after`.
  void Renumber(SourceIds& ids) const;

  // The rest is for the codecs.
  const State& before() const { return before_; }
  const State& after() const { return after_; }
  const Resources& resources() const { return resources_; }
  // Each comes after those that it reads.
  const std::vector<const Source*>& added_sources() const { return added_; }
  const std::vector<const Source*>& removed_sources() const { return removed_; }
  int64_t IdOf(const Source& source) const;
  int64_t next_id() const { return ids_.next() + std::ssize(added_); }

  Journal JournalOf(const Source& variable) const { return ids_.JournalOf(variable); }
  void SetJournal(const Source& variable, Journal journal) { new_journals_.emplace_back(&variable, journal); }

  // These make a record, by default of the running codec's kind. The reference lasts until the next one is made.
  Record& Put(std::string key, const google::protobuf::MessageLite& message, std::optional<RecordKind> kind = {});
  void Erase(std::string key, std::optional<RecordKind> kind = {});
  std::unique_ptr<BlobWriter> NewBlob() const { return store_.NewBlob(resources_); }
  // Gives a record the bytes of a value.
  void Attach(const AnyTensor& value, Record& record) const;

  void Encode(const Symbol& symbol, records::Symbol& message) const;
  // As AppendArgument, for one that has no closure in it.
  void Encode(const Argument& argument, google::protobuf::RepeatedPtrField<records::Argument>& messages) const;

 private:
  void NumberNewSources();
  Record& Add(Record record, std::optional<RecordKind> kind);

  const State& before_;
  const State& after_;
  const SourceIds& ids_;
  Store& store_;
  Resources resources_;
  Charge charge_;
  std::vector<const Source*> added_;
  std::vector<const Source*> removed_;
  std::unordered_map<const Source*, int64_t> new_ids_;
  std::vector<std::pair<const Source*, Journal>> new_journals_;
  RecordKind kind_{};
  std::vector<Record> records_;
};

void Encode(const Settings& settings, records::Settings& message);
void Encode(Precision precision, records::Settings& message);
void Encode(const TensorType& type, records::Type& message);
// All but its bytes.
void Encode(const AnyTensor& value, records::Value& message);

}  // namespace tensord::core
