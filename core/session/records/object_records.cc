// A session's objects, their edges and their slots.

#include <utility>

#include "core/models/definition.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"
#include "core/session/records/functions.h"
#include "core/session/records/object_records.pb.h"

namespace tensord::core {
namespace {

using Link = ObjectGraph::Link;

void EncodeObjects(Encoder& encoder) {
  const auto encode = [&](ObjectId id, const Object* /*was*/, const Object* is) {
    if (is == nullptr) return encoder.Erase(NumberKey(id));
    records::Object message;
    message.set_kind(static_cast<int>(is->kind));
    message.set_length(is->length);
    message.set_own_name(is->own_name);
    if (is->definition) message.set_definition(ToText(is->definition->json()));
    message.set_frozen(is->frozen);
    if (is->is_variable()) encoder.Encode(is->variable, *message.mutable_variable());
    if (is->initializer) message.set_initializer(is->initializer->text());
    if (is->initial_value.source) encoder.Encode(is->initial_value, *message.mutable_initial_value());
    message.set_restored_by(is->restored_by);
    message.set_lost_key(is->lost_key);
    if (is->function) {
      EncodeFunction(encoder, *is->function, *message.mutable_function());
      for (const std::string& name : is->function->output_names()) message.mutable_function()->add_output_names(name);
    }
    encoder.Put(NumberKey(id), message);
  };
  encoder.after().objects.by_id().VisitChangesSince(encoder.before().objects.by_id(), encode);
}

Object DecodeObject(const Decoder& decoder, const records::Object& message) {
  ExpectOfRecord(message.kind() >= static_cast<int>(ObjectKind::kPlain) &&
                     message.kind() <= static_cast<int>(ObjectKind::kTracedModel),
                 "has an object of an unknown kind");
  Object object{.kind = static_cast<ObjectKind>(message.kind()),
                .length = message.length(),
                .own_name = message.own_name(),
                .frozen = message.frozen(),
                .restored_by = message.restored_by(),
                .lost_key = message.lost_key()};
  if (!message.definition().empty()) {
    object.definition = Definition::FromText(message.definition(), decoder.resources().memory);
  }
  if (object.is_variable()) object.variable = decoder.Decode(message.variable());
  if (!message.initializer().empty()) object.initializer = Initializer::FromStored(message.initializer());
  if (message.has_initial_value()) object.initial_value = decoder.Decode(message.initial_value());
  if (message.has_function()) object.function = DecodeFunction(decoder, object.own_name, message.function());
  return object;
}

void AddObjectUsers(Decoder& decoder, const Object& object, int64_t change) {
  if (object.initial_value.source) decoder.AddUsers(object.initial_value, change);
  if (object.function) decoder.AddUsers(object.function->Tensors(), change);
}

void ApplyObject(Decoder& decoder, const Record& record) {
  ObjectGraph& objects = decoder.state().objects;
  const ObjectId id = KeyNumber(record.key);
  if (const Object* earlier = objects.by_id().Find(id)) {
    AddObjectUsers(decoder, *earlier, -1);
    objects.Remove(id);
  }
  if (record.erased) return;
  Object object = DecodeObject(decoder, ParseRecord<records::Object>(record));
  AddObjectUsers(decoder, object, 1);
  objects.ReserveId(object.restored_by);
  objects.Put(id, std::move(object), decoder.resources().memory);
}

void EncodeLink(Encoder& encoder, std::string key, const Link* link) {
  if (link == nullptr) return encoder.Erase(std::move(key));
  records::Link message;
  message.set_target(link->target);
  message.set_order(link->order);
  encoder.Put(std::move(key), message);
}

// The target of an earlier link may have gone already.
void AddLinkUsers(Decoder& decoder, ObjectId target, int64_t change) {
  const Object* object = decoder.state().objects.by_id().Find(target);
  if (object != nullptr && object->is_variable()) decoder.AddUsers(object->variable, change);
}

records::Link TakeLink(Decoder& decoder, const Record& record) {
  auto link = ParseRecord<records::Link>(record);
  ExpectOfRecord(decoder.state().objects.by_id().Find(link.target()) != nullptr, "leads to an object that is missing");
  AddLinkUsers(decoder, link.target(), 1);
  return link;
}

void EncodeEdges(Encoder& encoder) {
  const auto encode = [&](const ObjectGraph::EdgeKey& key, const Link* /*was*/, const Link* is) {
    const auto& [parent, name] = key;
    EncodeLink(encoder, NumberKey(parent) + name, is);
  };
  encoder.after().objects.edges().VisitChangesSince(encoder.before().objects.edges(), encode);
}

void ApplyEdge(Decoder& decoder, const Record& record) {
  ObjectGraph& objects = decoder.state().objects;
  const ObjectGraph::EdgeKey key(KeyNumber(record.key), AfterNumbers(record.key, 1));
  if (objects.edges().Find(key) != nullptr) AddLinkUsers(decoder, objects.RemoveEdge(key), -1);
  if (record.erased) return;
  const records::Link link = TakeLink(decoder, record);
  objects.PutEdge(key, link.target(), link.order(), decoder.resources().memory);
}

void EncodeSlots(Encoder& encoder) {
  const auto encode = [&](const ObjectGraph::SlotKey& key, const Link* /*was*/, const Link* is) {
    const auto& [optimizer, variable, name] = key;
    EncodeLink(encoder, NumberKey(optimizer) + NumberKey(variable) + name, is);
  };
  encoder.after().objects.slots().VisitChangesSince(encoder.before().objects.slots(), encode);
}

void ApplySlot(Decoder& decoder, const Record& record) {
  ObjectGraph& objects = decoder.state().objects;
  const ObjectGraph::SlotKey key(KeyNumber(record.key), KeyNumber(AfterNumbers(record.key, 1)),
                                 AfterNumbers(record.key, 2));
  if (objects.slots().Find(key) != nullptr) AddLinkUsers(decoder, objects.RemoveSlot(key), -1);
  if (record.erased) return;
  const records::Link link = TakeLink(decoder, record);
  objects.PutSlot(key, link.target(), link.order(), decoder.resources().memory);
}

}  // namespace

const RecordCodec kObjectRecords{RecordKind::kObject, EncodeObjects, ApplyObject};
const RecordCodec kEdgeRecords{RecordKind::kEdge, EncodeEdges, ApplyEdge};
const RecordCodec kSlotRecords{RecordKind::kSlot, EncodeSlots, ApplySlot};

}  // namespace tensord::core
