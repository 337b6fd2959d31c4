#include "core/session/records/decoder.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"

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
  std::vector<Argument> arguments;
  for (int next = 0; next < messages.size();) arguments.push_back(DecodeNext(messages, next));
  return arguments;
}

Argument Decoder::DecodeNext(const google::protobuf::RepeatedPtrField<records::Argument>& messages, int& next) const {
  const auto children = [&](int64_t count) {
    std::vector<Argument> items;
    while (std::ssize(items) < count) items.push_back(DecodeNext(messages, next));
    return items;
  };
  ExpectOfRecord(next < messages.size(), "has a list that is cut short");
  const records::Argument& message = messages[next++];
  switch (message.value_case()) {
    case records::Argument::kSymbol:
      return Decode(message.symbol());
    case records::Argument::kBoolValue:
      return Scalar(message.bool_value());
    case records::Argument::kIntValue:
      return Scalar(message.int_value());
    case records::Argument::kUintValue:
      return Scalar(message.uint_value());
    case records::Argument::kFloatValue:
      return Scalar(message.float_value());
    case records::Argument::kStringValue:
      return message.string_value();
    case records::Argument::kList:
      return Argument::List{children(message.list())};
    case records::Argument::kTuple:
      return Argument::List{children(message.tuple()), true};
    case records::Argument::kSlice:
      return Argument::Slice{children(message.slice())};
    case records::Argument::kEllipsis:
      return Argument::Ellipsis{};
    case records::Argument::kObject:
      return ObjectRef{message.object()};
    case records::Argument::VALUE_NOT_SET:
      break;
  }
  return {};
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

Settings Decode(const records::Settings& message) {
  return {ParseFloatx(message.floatx()), message.epsilon(), ParseDataFormat(message.image_data_format())};
}

TensorType Decode(const records::Type& message) {
  TensorType type{.dtype = ParseDTypeOrString(message.dtype()), .sparse = message.sparse()};
  for (const int64_t size : message.shape()) type.shape.push_back(size < 0 ? Dim::Unknown() : size);
  return type;
}

}  // namespace tensord::core
