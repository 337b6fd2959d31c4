// A session's restores. The manifest of each is large and never changes, so it has a record of its own.

#include <utility>

#include <functional>
#include "core/objects/checkpoint/saved_node_codec.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"
#include "core/session/records/object_records.pb.h"

namespace tensord::core {
namespace {

SavedNode DecodeNode(const records::Manifest::Node& message, int64_t node_count) {
  const auto checked = [&](int64_t node) {
    ExpectOfRecord(node >= 0 && node < node_count, "refers to a saved node that is missing");
    return node;
  };
  return DecodeSavedNode(message, checked, std::identity());
}

void EncodeManifests(Encoder& encoder) {
  const auto encode = [&](ObjectId id, const Load* was, const Load* is) {
    if (is == nullptr) return encoder.Erase(NumberKey(id));
    if (was != nullptr && was->manifest == is->manifest) return;
    const Manifest& manifest = *is->manifest;
    const Charge charge(encoder.resources().memory, 2 * manifest.graph().charge.bytes());
    records::Manifest message;
    message.set_kind(static_cast<int>(manifest.kind()));
    message.set_prefix(manifest.prefix());
    for (const SavedNode& node : manifest.graph().nodes) EncodeSavedNode(node, *message.add_nodes());
    for (const Manifest::Value& value : manifest.values()) {
      records::Manifest::Entry& entry = *message.add_values();
      entry.set_key(value.key);
      entry.set_supported(value.supported);
    }
    encoder.Put(NumberKey(id), message);
  };
  encoder.after().loads.by_id().VisitChangesSince(encoder.before().loads.by_id(), encode);
}

void ApplyManifest(Decoder& decoder, const Record& record) {
  constexpr int64_t kBytesPerStoredByte = 4;
  constexpr int64_t kBytesPerNode = 256;
  Loads& loads = decoder.state().loads;
  const ObjectId id = KeyNumber(record.key);
  if (loads.by_id().Find(id) != nullptr) loads.Remove(id);
  if (record.erased) return;

  SavedGraph graph{.charge = Charge(decoder.resources().memory, kBytesPerStoredByte * std::ssize(record.message))};
  const auto message = ParseRecord<records::Manifest>(record);
  ExpectOfRecord(!message.nodes().empty(), "has a checkpoint with no root");
  graph.charge.Grow(message.nodes_size() * kBytesPerNode);
  for (const auto& node : message.nodes()) graph.nodes.push_back(DecodeNode(node, message.nodes_size()));
  std::vector<Manifest::Value> values;
  for (const auto& value : message.values()) values.push_back({value.key(), value.supported()});
  decoder.state().objects.ReserveId(id);
  loads.Put(id, {std::make_shared<const Manifest>(static_cast<Manifest::Kind>(message.kind()), message.prefix(),
                                                  std::move(graph), std::move(values), decoder.resources())});
}

void EncodeLoads(Encoder& encoder) {
  const auto encode = [&](ObjectId id, const Load* /*was*/, const Load* is) {
    if (is == nullptr) return encoder.Erase(NumberKey(id));
    records::Load message;
    message.set_has_status(is->has_status);
    message.set_expect_partial(is->expect_partial);
    message.set_open_links(is->open_links);
    message.set_matched_variables(is->matched_variables);
    Record& record = encoder.Put(NumberKey(id), message);
    if (is->bundle) record.blobs = is->bundle->blobs();
  };
  encoder.after().loads.by_id().VisitChangesSince(encoder.before().loads.by_id(), encode);
}

void ApplyLoad(Decoder& decoder, const Record& record) {
  if (record.erased) return;  // It went with its manifest.
  Loads& loads = decoder.state().loads;
  const ObjectId id = KeyNumber(record.key);
  ExpectOfRecord(loads.by_id().Find(id) != nullptr, "has a restore of a checkpoint that is missing");
  const auto message = ParseRecord<records::Load>(record);
  Load load{loads[id].manifest,       loads[id].bundle,     message.has_status(),
            message.expect_partial(), message.open_links(), message.matched_variables()};
  if (record.blobs.empty()) {
    load.bundle = nullptr;
  } else if (!load.bundle) {
    load.bundle = Bundle::Reopen(load.manifest->prefix(), record.blobs, decoder.resources());
  }
  loads.Put(id, std::move(load));
}

void EncodeMatches(Encoder& encoder) {
  const auto encode = [&](const Loads::Match& match, const Loads::SharedCharge* /*was*/,
                          const Loads::SharedCharge* is) {
    std::string key;
    for (const int64_t number : match) key += NumberKey(number);
    if (is == nullptr) return encoder.Erase(std::move(key));
    encoder.Put(std::move(key), records::Match());
  };
  encoder.after().loads.matches().VisitChangesSince(encoder.before().loads.matches(), encode);
}

void ApplyMatch(Decoder& decoder, const Record& record) {
  Loads& loads = decoder.state().loads;
  Loads::Match match{};
  for (size_t i = 0; i < match.size(); ++i) match.at(i) = KeyNumber(AfterNumbers(record.key, i));
  if (!record.erased) {
    const Load* load = loads.by_id().Find(match[0]);
    ExpectOfRecord(load != nullptr && match[1] >= 0 && match[1] < load->manifest->size(), "matches a missing node");
    loads.PutMatch(match, Loads::ChargeForMatch(decoder.resources().memory));
  } else if (loads.matches().Find(match) != nullptr) {
    loads.RemoveMatch(match);
  }
}

}  // namespace

const RecordCodec kManifestRecords{RecordKind::kManifest, EncodeManifests, ApplyManifest};
const RecordCodec kLoadRecords{RecordKind::kLoad, EncodeLoads, ApplyLoad};
const RecordCodec kMatchRecords{RecordKind::kMatch, EncodeMatches, ApplyMatch};

}  // namespace tensord::core
