// The names of a session, and the counters that generate them. They are keyed by the name and by the prefix.

#include <utility>

#include "core/ops/function.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"
#include "core/session/records/functions.h"

namespace tensord::core {
namespace {

void EncodeNames(Encoder& encoder) {
  const auto encode = [&](const std::string& name, const Binding* /*was*/, const Binding* is) {
    if (is == nullptr) return encoder.Erase(name);
    records::Binding message;
    if (is->function) {
      EncodeFunction(encoder, *is->function, *message.mutable_function());
    } else {
      encoder.Encode(is->value, *message.mutable_value());
    }
    encoder.Put(name, message);
  };
  encoder.after().names.VisitChangesSince(encoder.before().names, encode);
}

Binding DecodeBinding(const Decoder& decoder, const Record& record) {
  MemoryBudget& memory = decoder.resources().memory;
  const auto message = ParseRecord<records::Binding>(record);
  if (message.has_function()) {
    const std::shared_ptr<const Function> function = DecodeFunction(decoder, record.key, message.function());
    return Binding::Make(memory, record.key, function->Tensors(), function);
  }
  std::vector<Argument> values = decoder.Decode(message.value());
  ExpectOfRecord(values.size() == 1, "has a name that means nothing");
  return Binding::Make(memory, record.key, std::move(values[0]));
}

void AddNames(Decoder& decoder, const Argument& value, int64_t change) {
  decoder.AddUsers(value, change);
  if (const auto* object = value.get<ObjectRef>()) decoder.state().objects.AddNames(object->id, change);
}

void ApplyName(Decoder& decoder, const Record& record) {
  auto& names = decoder.state().names;
  if (const Binding* earlier = names.Find(record.key)) {
    AddNames(decoder, earlier->value, -1);
    names.Erase(record.key);
  }
  if (record.erased) return;
  Binding binding = DecodeBinding(decoder, record);
  AddNames(decoder, binding.value, 1);
  names.Put(record.key, std::move(binding));
}

void EncodeUids(Encoder& encoder) {
  const auto encode = [&](const std::string& prefix, const Counter* /*was*/, const Counter* is) {
    if (is == nullptr) return encoder.Erase(prefix);
    records::Counter message;
    message.set_count(is->count);
    encoder.Put(prefix, message);
  };
  encoder.after().uids.VisitChangesSince(encoder.before().uids, encode);
}

void ApplyUid(Decoder& decoder, const Record& record) {
  auto& uids = decoder.state().uids;
  if (!record.erased) {
    const int64_t count = ParseRecord<records::Counter>(record).count();
    uids.Put(record.key, Counter::Make(decoder.resources().memory, record.key, count));
  } else if (uids.Find(record.key) != nullptr) {
    uids.Erase(record.key);
  }
}

}  // namespace

const RecordCodec kNameRecords{RecordKind::kName, EncodeNames, ApplyName};
const RecordCodec kUidRecords{RecordKind::kUid, EncodeUids, ApplyUid};

}  // namespace tensord::core
