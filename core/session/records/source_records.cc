// The graph of a session, by the ids of its sources.

#include <utility>

#include "core/session/records/calls.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"

namespace tensord::core {
namespace {

records::Source EncodeSource(const Encoder& encoder, const Source& source) {
  records::Source message;
  if (source.kind == Source::Kind::kVariable) {
    records::Source::Variable& variable = *message.mutable_variable();
    variable.set_name(source.name);
    Encode(source.types[0], *variable.mutable_type());
    variable.set_trainable(source.trainable);
  } else if (source.kind == Source::Kind::kPlaceholder) {
    records::Source::Placeholder& placeholder = *message.mutable_placeholder();
    placeholder.set_name(source.name);
    Encode(source.types[0], *placeholder.mutable_type());
    placeholder.set_record_history(source.record_history);
    placeholder.set_detached(source.detached);
  } else if (source.kind == Source::Kind::kConstant) {
    Encode(*source.value, *message.mutable_constant());
  } else {
    const auto tensor = [&](const Symbol& symbol, records::Symbol& reference) { encoder.Encode(symbol, reference); };
    EncodeCall(source, tensor, *message.mutable_call());
  }
  return message;
}

void EncodeSources(Encoder& encoder) {
  for (const Source* source : encoder.removed_sources()) encoder.Erase(NumberKey(encoder.IdOf(*source)));
  for (const Source* source : encoder.added_sources()) {
    const Charge message(encoder.resources().memory, source->charge.bytes() + source->subgraph_bytes);
    Record& record = encoder.Put(NumberKey(encoder.IdOf(*source)), EncodeSource(encoder, *source));
    if (source->value) encoder.Attach(*source->value, record);
  }
}

Symbol DecodeSource(Decoder& decoder, const Record& record) {
  MemoryBudget& memory = decoder.resources().memory;
  const auto message = ParseRecord<records::Source>(record);
  if (message.has_call()) {
    Symbol result;
    const auto tensor = [&](const records::Symbol& reference) { return decoder.Decode(reference); };
    DecodeCall(message.call(), tensor, KeptIn::kStore, decoder.resources()).ForEachSymbol([&](const Symbol& symbol) {
      result = symbol;
    });
    return result;
  }
  if (message.has_constant()) return MakeConstant(memory, decoder.Decode(message.constant(), record));
  if (message.has_variable()) {
    const records::Source::Variable& variable = message.variable();
    return MakeVariable(memory, variable.name(), Decode(variable.type()), variable.trainable());
  }
  const records::Source::Placeholder& placeholder = message.placeholder();
  if (placeholder.detached()) return MakeDetached(memory, placeholder.name(), Decode(placeholder.type()));
  return MakePlaceholder(memory, placeholder.name(), Decode(placeholder.type()), placeholder.record_history());
}

void ApplySource(Decoder& decoder, const Record& record) {
  const int64_t id = KeyNumber(record.key);
  if (!record.erased) {
    const std::shared_ptr<const Source> source = DecodeSource(decoder, record).source;
    ExpectOfRecord(source != nullptr, "has an op call with no result");
    decoder.Hold(source);
    decoder.ids().Add(id, *source);
    decoder.state().sources.Put(source.get(), {});
    decoder.state().graph_bytes += GraphBytes(*source);
    for (const Symbol* input : source->inputs) decoder.AddUsers(*input, 1);
  } else if (const Source* source = decoder.ids().Find(id)) {
    for (const Symbol* input : source->inputs) decoder.AddUsers(*input, -1);
    decoder.state().SetValue(*source, std::nullopt);
    decoder.state().graph_bytes -= GraphBytes(*source);
    decoder.state().sources.Erase(source);
    decoder.ids().Remove(*source);
  }
}

}  // namespace

const RecordCodec kSourceRecords{RecordKind::kSource, EncodeSources, ApplySource};

}  // namespace tensord::core
