#include "core/session/records/encoder.h"

#include <cstdlib>
#include <utility>

#include "core/base/error.h"
#include "core/ops/walk.h"
#include "core/session/records/arguments.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerRecord = 384;
constexpr int64_t kFreeRecords = 64;
constexpr size_t kLargestFreeMessage = 1024;

}  // namespace

Encoder::Encoder(const State& before, const State& after, const SourceIds& ids, Store& store,
                 const Resources& resources)
    : before_(before), after_(after), ids_(ids), store_(store), resources_(resources), charge_(resources.memory) {}

std::vector<Record> Encoder::Run() {
  NumberNewSources();
  for (const RecordCodec* codec : AllRecordCodecs()) {
    kind_ = codec->kind;
    codec->encode(*this);
  }
  return std::move(records_);
}

void Encoder::NumberNewSources() {
  const auto number = [&](const Source& source) {
    resources_.cancellation.CheckAtTimes(added_.size());
    new_ids_[&source] = next_id();
    added_.push_back(&source);
  };
  const auto settled = [&](const Symbol& symbol) {
    if (IdOf(*symbol.source) != 0) return true;
    if (symbol.source->kind == Source::Kind::kCall) return false;
    number(*symbol.source);
    return true;
  };
  after_.sources.VisitChangesSince(before_.sources, [&](const Source* source, const Kept* was, const Kept* is) {
    if (was == nullptr) WalkCalls({source->shared_from_this()}, settled, number);
    if (is == nullptr) removed_.push_back(source);
  });
}

void Encoder::Renumber(SourceIds& ids) const {
  for (const Source* source : removed_) ids.Remove(*source);
  for (const auto& [source, id] : new_ids_) ids.Add(id, *source);
  for (const auto& [variable, journal] : new_journals_) ids.SetJournal(*variable, journal);
}

int64_t Encoder::IdOf(const Source& source) const {
  const auto found = new_ids_.find(&source);
  return found != new_ids_.end() ? found->second : ids_.IdOf(source);
}

Record& Encoder::Add(Record record, std::optional<RecordKind> kind) {
  resources_.cancellation.CheckAtTimes(records_.size());
  record.kind = static_cast<int>(kind.value_or(kind_));
  return records_.emplace_back(std::move(record));
}

Record& Encoder::Put(std::string key, const google::protobuf::MessageLite& message, std::optional<RecordKind> kind) {
  // Erasures and the first few records are free, so that a session whose memory is full can still release and clear.
  if (std::ssize(records_) > kFreeRecords || message.ByteSizeLong() > kLargestFreeMessage) {
    charge_.Grow(kBytesPerRecord + static_cast<int64_t>(key.size() + message.ByteSizeLong()));
  }
  Record& record = Add({.key = std::move(key)}, kind);
  if (!message.SerializeToString(&record.message)) {
    throw ResourceExhausted("an op call or a name is over 2 GiB, too large to store; upload its numbers as a tensor");
  }
  return record;
}

void Encoder::Erase(std::string key, std::optional<RecordKind> kind) {
  Add({.key = std::move(key), .erased = true}, kind);
}

void Encoder::Attach(const AnyTensor& value, Record& record) const {
  const auto* dense = std::get_if<Tensor>(&value);
  if (dense != nullptr && dense->bytes() <= kLargestInlineValue) {
    record.data = dense->span();
    return;
  }
  const std::unique_ptr<BlobWriter> blob = NewBlob();
  if (dense != nullptr) {
    blob->Append(*dense);
  } else {
    blob->Append(std::get<SparseTensor>(value).positions);
    blob->Append(std::get<SparseTensor>(value).values);
  }
  record.blobs = {blob->Finish()};
}

void Encoder::Encode(const Symbol& symbol, records::Symbol& message) const {
  message.set_source(IdOf(*symbol.source));
  message.set_index(symbol.index);
}

void Encoder::Encode(const Argument& argument, google::protobuf::RepeatedPtrField<records::Argument>& messages) const {
  const auto tensor = [&](const Symbol& symbol, records::Symbol& message) { Encode(symbol, message); };
  const auto subgraph = [](const Subgraph&) -> int64_t { std::abort(); };
  AppendArgument(argument, {tensor, subgraph}, messages);
}

void Encode(const Settings& settings, records::Settings& message) {
  message.set_floatx(ToString(settings.floatx));
  message.set_epsilon(settings.epsilon);
  message.set_image_data_format(std::string(Name(settings.image_data_format)));
  Encode(settings.precision, message);
}

void Encode(Precision precision, records::Settings& message) {
  message.set_precision(precision == Precision::kFloat32 ? "" : std::string(Name(precision)));
}

void Encode(const TensorType& type, records::Type& message) {
  message.set_dtype(ToString(type.dtype));
  for (const Dim size : type.shape) message.add_shape(size.value_or(-1));
  message.set_sparse(type.sparse);
}

void Encode(const AnyTensor& value, records::Value& message) {
  Encode(TypeOf(value), *message.mutable_type());
  if (const auto* sparse = std::get_if<SparseTensor>(&value)) message.set_stored_count(sparse->values.count());
}

}  // namespace tensord::core
