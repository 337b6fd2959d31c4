#include "core/session/records/decoder.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/session/prepared_graphs.h"
#include "core/session/records/arguments.h"

namespace tensord::core {

void ExpectOfRecord(bool holds, std::string_view what) {
  if (!holds) throw DataLoss("a stored record {}", what);
}

void ExpectCounts(const State& state, const Summary& stored) {
  ExpectOfRecord(state.names.size() == stored.names && state.variable_count == stored.variables &&
                     state.files.by_name().size() == stored.files,
                 "of a name, a variable or a file is missing or left over; restore from a backup");
}

void Decoder::Apply(const Record& record) {
  resources_.cancellation.CheckAtTimes(applied_++);
  const auto codecs = AllRecordCodecs();
  const auto codec = std::ranges::find(codecs, RecordKind(record.kind), &RecordCodec::kind);
  ExpectOfRecord(codec != codecs.end(), "is of an unknown kind");
  (*codec)->apply(*this, record);
}

void Decoder::AddUsers(const Argument& tensors, int64_t change) {
  tensors.ForEachSymbol([&](const Symbol& tensor) {
    if (const Kept* kept = state_.sources.Find(tensor.source.get())) {
      state_.sources.Put(tensor.source.get(), {kept->users + change, kept->value});
    }
  });
}

Symbol Decoder::Decode(const records::Symbol& message) const {
  const Source* source = ids_.Find(message.source());
  ExpectOfRecord(source != nullptr && message.index() >= 0 && message.index() < std::ssize(source->types),
                 "refers to a tensor that is missing");
  return {source->shared_from_this(), message.index()};
}

std::vector<Argument> Decoder::Decode(const google::protobuf::RepeatedPtrField<records::Argument>& messages) const {
  const auto tensor = [&](const records::Symbol& message) { return Decode(message); };
  const auto function = [](int64_t, const std::vector<Argument>&) -> Argument {
    throw DataLoss("a stored record has a subgraph outside an op call");
  };
  return DecodeArguments(messages, {tensor, function});
}

AnyTensor Decoder::Decode(const records::Value& message, const Record& record) {
  std::optional<BlobReader> blob;
  if (!record.blobs.empty()) blob.emplace(*record.blobs[0], resources_);
  const int64_t size = blob ? record.blobs[0]->size() : std::ssize(record.data);
  int64_t start = 0;
  const auto load_next = [&](DType dtype, const Ints& sizes) {
    ExpectOfRecord(ElementCount(sizes) <= (size - start) / SizeOf(dtype), "has too few bytes");
    const int64_t length = IsString(dtype) ? size - start : ElementCount(sizes) * SizeOf(dtype);
    Tensor tensor = values_.Load(dtype, sizes, length, [&](int64_t offset, std::span<std::byte> bytes) {
      if (blob) return blob->Read(start + offset, bytes);
      std::ranges::copy(record.data.subspan(start + offset, bytes.size()), bytes.begin());
    });
    start += tensor.bytes();
    return tensor;
  };

  const TensorType type = core::Decode(message.type());
  if (!type.sparse) return load_next(type.dtype, ToInts(type.shape));
  const Ints stored{message.stored_count()};
  return SparseTensor{ToInts(type.shape), load_next(DType::kInt64, stored), load_next(type.dtype, stored)};
}

void Decoder::SetValue(const Source& variable, const Record& record) {
  if (record.blobs.empty()) return ReadValue(variable, record);
  unread_values_[ids_.IdOf(variable)] = {.message = record.message, .blobs = record.blobs};
}

void Decoder::ReadValue(const Source& variable, const Record& record) {
  state_.SetValue(variable, Decode(ParseRecord<records::Value>(record), record));
}

std::span<std::byte> Decoder::BytesToPatch(const Source& variable) {
  if (patched_ != &variable) {
    FinishPatches();
    patched_value_ = OwnValue(variable);
    patched_ = &variable;
  }
  return patched_value_.mutable_span();
}

Tensor Decoder::OwnValue(const Source& variable) {
  constexpr std::string_view kCannotBePatched = "has a patch for a value that can have none";
  if (const auto unread = unread_values_.extract(ids_.IdOf(variable))) {
    const Blob& blob = *unread.mapped().blobs[0];
    const TensorType type = core::Decode(ParseRecord<records::Value>(unread.mapped()).type());
    ExpectOfRecord(
        !type.sparse && !IsString(type.dtype) && ElementCount(type.shape) == blob.size() / SizeOf(type.dtype),
        kCannotBePatched);
    Tensor value(resources_.memory, type.dtype, ToInts(type.shape));
    BlobReader(blob, resources_).Read(0, value.mutable_span());
    return value;
  }
  const Kept* kept = state_.sources.Find(&variable);
  const Tensor* earlier = kept != nullptr && kept->value ? std::get_if<Tensor>(&*kept->value) : nullptr;
  ExpectOfRecord(earlier != nullptr && !IsString(earlier->dtype()), kCannotBePatched);
  Tensor copy(resources_.memory, earlier->dtype(), earlier->sizes());
  std::ranges::copy(earlier->span(), copy.mutable_data());
  return copy;
}

void Decoder::FinishPatches() {
  if (const Source* variable = std::exchange(patched_, nullptr)) {
    state_.SetValue(*variable, values_.Share(std::exchange(patched_value_, {})));
  }
}

State Decoder::Finish() && {
  FinishPatches();
  for (const auto& [id, record] : unread_values_) ReadValue(*ids_.Find(id), record);
  PreparedGraphs::Renew(state_);
  return std::move(state_);
}

Settings Decode(const records::Settings& message) {
  return {ParseFloatx(message.floatx()), message.epsilon(), ParseDataFormat(message.image_data_format()),
          message.precision().empty() ? Precision::kFloat32 : ParsePrecision(message.precision())};
}

TensorType Decode(const records::Type& message) {
  TensorType type{.dtype = ParseDTypeOrString(message.dtype()), .sparse = message.sparse()};
  for (const int64_t size : message.shape()) type.shape.push_back(size < 0 ? Dim::Unknown() : size);
  return type;
}

}  // namespace tensord::core
