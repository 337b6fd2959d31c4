#include "core/session/records/decoder.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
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

std::span<std::byte> Decoder::BytesToPatch(const Source& variable) {
  if (std::exchange(patched_, &variable) != &variable) {
    const Kept* kept = state_.sources.Find(&variable);
    const Tensor* shared = kept != nullptr && kept->value ? std::get_if<Tensor>(&*kept->value) : nullptr;
    ExpectOfRecord(shared != nullptr && !IsString(shared->dtype()), "has a patch for a value that can have none");
    patched_value_ = Tensor(resources_.memory, shared->dtype(), shared->sizes());
    std::ranges::copy(shared->span(), patched_value_.mutable_data());
    values_.Forget(*shared);
    state_.SetValue(variable, patched_value_);
  }
  return patched_value_.mutable_span();
}

Settings Decode(const records::Settings& message) {
  return {ParseFloatx(message.floatx()), message.epsilon(), ParseDataFormat(message.image_data_format())};
}

TensorType Decode(const records::Type& message) {
  TensorType type{.dtype = ParseDTypeOrString(message.dtype()), .sparse = message.sparse()};
  for (const int64_t size : message.shape()) type.shape.push_back(size < 0 ? Dim::Unknown() : size);
  return type;
}

}  // namespace tensord::core
