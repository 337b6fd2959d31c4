#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "core/session/records/kinds.h"
#include "core/session/records/records.pb.h"
#include "core/session/records/source_ids.h"
#include "core/session/records/value_pool.h"
#include "core/session/state.h"
#include "core/session/store.h"

namespace tensord::core {

// Applies records to a version of a session: all of them to an empty one, or the newer ones to an earlier one. Methods
// throw Error(kDataLoss) for a record that makes no sense, after which the state and the ids are only fit to be
// dropped.
class Decoder {
 public:
  // Borrows `ids`, which are those of `state`, and keeps them so.
  Decoder(State state, SourceIds& ids, const Resources& resources)
      : state_(std::move(state)), ids_(ids), resources_(resources), values_(resources) {}

  void Apply(const Record& record);
  State Finish() &&;

  // The rest is for the codecs.
  State& state() { return state_; }
  SourceIds& ids() { return ids_; }
  const Resources& resources() const { return resources_; }

  // Keeps a source alive until the records of its users have come.
  void Hold(std::shared_ptr<const Source> source) { held_.push_back(std::move(source)); }
  // Counts a user more or less for each tensor. Nothing goes with its last user here: it has a record that says so.
  void AddUsers(const Argument& tensors, int64_t change);

  Symbol Decode(const records::Symbol& message) const;
  std::vector<Argument> Decode(const google::protobuf::RepeatedPtrField<records::Argument>& messages) const;
  // Its bytes are those of `record`.
  AnyTensor Decode(const records::Value& message, const Record& record);
  // A large value is read only at its first patch or at the end, so that it can be patched before others share it.
  void SetValue(const Source& variable, const Record& record);
  // Those of a value that the variable has to itself, until the patches of another begin.
  std::span<std::byte> BytesToPatch(const Source& variable);

 private:
  void ReadValue(const Source& variable, const Record& record);
  Tensor OwnValue(const Source& variable);
  void FinishPatches();

  State state_;
  SourceIds& ids_;
  Resources resources_;
  ValuePool values_;
  std::vector<std::shared_ptr<const Source>> held_;
  size_t applied_ = 0;
  std::map<int64_t, Record> unread_values_;  // By the variable's id.
  const Source* patched_ = nullptr;
  Tensor patched_value_;
};

// Throws Error(kDataLoss), saying that `what` is wrong with a record, unless `holds`.
void ExpectOfRecord(bool holds, std::string_view what);

// Throws Error(kDataLoss) unless a whole session has as many entries as the commit that stored it counted.
void ExpectCounts(const State& state, const Summary& stored);

template <class Message>
Message ParseRecord(const Record& record) {
  Message message;
  ExpectOfRecord(message.ParseFromString(record.message), "cannot be parsed");
  return message;
}

Settings Decode(const records::Settings& message);
TensorType Decode(const records::Type& message);

}  // namespace tensord::core
