#include "core/session/models/traced_file.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/models/traced.h"
#include "core/session/models/traced_file.pb.h"
#include "core/session/records/decoder.h"

namespace tensord::core {
namespace {

constexpr uint32_t kTracedFormat = 1;
constexpr size_t kPieceBytes = size_t{1} << 20U;
constexpr uint64_t kLargestManifest = uint64_t{1} << 30U;
// Two bytes can spell an empty op call, which takes nearly 100 once it is parsed.
constexpr int64_t kParsedBytesPerByte = 80;

InvalidArgument DamagedFile(std::string_view why) {
  return InvalidArgument("the .tensord file is damaged: {}; use another copy, or export the model again", why);
}

// A file is a row of sections, each of which ends in its checksum.
class SectionReader {
 public:
  SectionReader(ByteStream& stream, const Cancellation& cancellation) : stream_(stream), cancellation_(cancellation) {}

  void Read(uint64_t size, FunctionRef<void(std::string_view)> take) {
    while (size > 0) {
      cancellation_.Check();
      const std::string_view piece = stream_.Take(std::min<uint64_t>(size, kPieceBytes));
      if (piece.empty()) throw DamagedFile("it is cut short");
      checksum_ = Crc32c(std::as_bytes(std::span(piece)), checksum_);
      take(piece);
      size -= piece.size();
    }
  }

  void Fill(std::span<std::byte> bytes) {
    Read(bytes.size(), [&](std::string_view piece) {
      std::memcpy(bytes.data(), piece.data(), piece.size());
      bytes = bytes.subspan(piece.size());
    });
  }

  template <class Number>
  Number ReadNumber() {
    Number number = 0;
    Fill(std::as_writable_bytes(std::span(&number, 1)));
    return number;
  }

  void EndSection(std::string_view what) {
    const uint32_t computed = checksum_;
    if (ReadNumber<uint32_t>() != computed) throw DamagedFile(fmt::format("the checksum of {} is wrong", what));
    checksum_ = 0;
  }

 private:
  ByteStream& stream_;
  const Cancellation& cancellation_;
  uint32_t checksum_ = 0;
};

class SectionWriter {
 public:
  SectionWriter(const Resources& resources, FunctionRef<void(std::string_view)> write)
      : cancellation_(resources.cancellation), charge_(resources.memory, kPieceBytes), write_(write) {}

  void Write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const std::span<const std::byte> part = bytes.first(std::min(bytes.size(), kPieceBytes - piece_.size()));
      checksum_ = Crc32c(part, checksum_);
      piece_.append(reinterpret_cast<const char*>(part.data()), part.size());
      bytes = bytes.subspan(part.size());
      if (piece_.size() == kPieceBytes) Flush();
    }
  }
  void WriteText(std::string_view text) { Write(std::as_bytes(std::span(text))); }
  template <class Number>
  void WriteNumber(Number number) {
    Write(std::as_bytes(std::span(&number, 1)));
  }

  void EndSection() {
    WriteNumber(checksum_);
    checksum_ = 0;
  }

  void Flush() {
    cancellation_.Check();
    if (!piece_.empty()) write_(piece_);
    piece_.clear();
  }

 private:
  const Cancellation& cancellation_;
  Charge charge_;
  FunctionRef<void(std::string_view)> write_;
  std::string piece_;
  uint32_t checksum_ = 0;
};

// Gives the size of the manifest.
uint64_t ReadHeader(SectionReader& reader) {
  std::string magic;
  reader.Read(kTracedFileMagic.size(), [&](std::string_view piece) { magic += piece; });
  if (magic != kTracedFileMagic) throw InvalidArgument("it is no .tensord file; make one with keras-tensord export");
  const auto format = reader.ReadNumber<uint32_t>();
  const auto size = reader.ReadNumber<uint64_t>();
  reader.EndSection("its header");
  if (format > kTracedFormat) {
    throw InvalidArgument("the .tensord file has format {}, and this server reads up to format {}; run a newer release",
                          format, kTracedFormat);
  }
  if (format == 0) throw InvalidTracedFile("there is no format 0");
  if (size > kLargestManifest) throw InvalidTracedFile("its manifest is over 1 GiB");
  return size;
}

std::shared_ptr<traced::Manifest> ReadManifest(SectionReader& reader, MemoryBudget& memory, Charge& charge) {
  std::string bytes;
  const auto grow = [&](size_t count, int64_t factor) {
    Borrower::WithRoom(memory, 0, [&] { charge.Grow(static_cast<int64_t>(count) * factor); });
  };
  reader.Read(ReadHeader(reader), [&](std::string_view piece) {
    grow(piece.size(), 2);
    bytes += piece;
  });
  reader.EndSection("its manifest");
  grow(bytes.size(), kParsedBytesPerByte);
  auto manifest = std::make_shared<traced::Manifest>();
  if (!manifest->ParseFromString(bytes)) throw InvalidTracedFile("its manifest cannot be parsed");
  return manifest;
}

std::string NameOfValue(const traced::Value& value) {
  return value.role() == traced::Value::CONSTANT ? "a constant" : Quoted(value.path());
}

void CheckValueSize(const traced::Value& value) {
  try {
    const TensorType type = DecodeFileType(value.tensor().type());
    if (!traced::Value::Role_IsValid(value.role())) throw InvalidArgument("its role is unknown");
    if (!IsKnown(type.shape)) throw InvalidArgument("its shape has an unknown size");
    const int64_t all = ElementCount(type.shape).value();
    const int64_t count = type.sparse ? value.tensor().stored_count() : all;
    const int64_t each = SizeOf(type.dtype) + (type.sparse ? SizeOf(DType::kInt64) : 0);
    const bool has_room = value.bytes() >= 0 && count >= 0 && count <= std::min(all, value.bytes() / each);
    if (!has_room || (!IsString(type.dtype) && count * each != value.bytes())) {
      throw InvalidArgument("{} bytes are no {}", value.bytes(), type);
    }
  } catch (const Error& error) {
    throw InvalidTracedFile(error.At(NameOfValue(value)).what());
  }
}

std::vector<bool> FindUsedValues(const traced::Manifest& manifest) {
  std::vector<bool> used;
  for (const traced::Value& value : manifest.values()) used.push_back(value.role() == traced::Value::WEIGHT);
  const auto use = [&](int64_t tensor) {
    if (tensor >= 0 && tensor < std::ssize(used)) used[tensor] = true;
  };
  for (const traced::Function& function : manifest.functions()) {
    for (const records::Source::Call& call : function.calls()) {
      for (const records::Argument& argument : call.arguments()) {
        if (argument.has_symbol()) use(argument.symbol().source());
      }
    }
    for (const auto& output : function.outputs()) use(output.tensor());
    for (const auto& update : function.updates()) {
      use(update.variable());
      use(update.value());
    }
  }
  return used;
}

void CheckValuesFit(const traced::Manifest& manifest, const std::vector<bool>& wanted, const MemoryBudget& memory) {
  int64_t room = memory.TightestLimit();
  for (size_t i = 0; const traced::Value& value : manifest.values()) {
    CheckValueSize(value);
    if (!wanted[i++]) continue;
    if (value.bytes() > room) {
      throw ResourceExhausted("the model's values take more than the {} that it may use; raise the memory limit",
                              FormatBytes(memory.TightestLimit()));
    }
    room -= value.bytes();
  }
}

// Requests cannot make such values, so no kernel expects them.
void CheckValueElements(const AnyTensor& value) {
  const auto* sparse = std::get_if<SparseTensor>(&value);
  const Tensor& elements = sparse != nullptr ? sparse->values : std::get<Tensor>(value);
  if (elements.dtype() == DType::kBool &&
      std::ranges::any_of(elements.elements<uint8_t>(), [](uint8_t byte) { return byte > 1; })) {
    throw InvalidTracedFile("a bool is neither 0 nor 1");
  }
  if (sparse == nullptr || sparse->positions.count() == 0) return;
  const std::span<const int64_t> positions = sparse->positions.elements<int64_t>();
  if (positions.front() < 0 || positions.back() >= ElementCount(sparse->sizes) ||
      std::ranges::adjacent_find(positions, std::greater_equal<>()) != positions.end()) {
    throw InvalidTracedFile("the positions of a sparse constant are out of order or out of range");
  }
}

AnyTensor ReadValue(SectionReader& reader, const traced::Value& value, MemoryBudget& memory) {
  const auto read = [&](DType dtype, const Ints& sizes) {
    Tensor tensor = Tensor::WhenItFits(memory, dtype, sizes);
    reader.Fill(tensor.mutable_span());
    return tensor;
  };
  const TensorType type = Decode(value.tensor().type());
  const Ints sizes = ToInts(type.shape);
  AnyTensor tensor;
  if (IsString(type.dtype)) {
    // Their lengths are looked at only once the checksum is known to be right.
    const auto fill = [&](std::span<std::byte> bytes) {
      reader.Fill(bytes);
      reader.EndSection(NameOfValue(value));
    };
    Borrower::WithRoom(memory, 0, [&] { tensor = Tensor::FromPacked(memory, sizes, value.bytes(), fill); });
    return tensor;
  }
  if (type.sparse) {
    const Ints stored{value.tensor().stored_count()};
    tensor = SparseTensor{sizes, read(DType::kInt64, stored), read(type.dtype, stored)};
  } else {
    tensor = read(type.dtype, sizes);
  }
  reader.EndSection(NameOfValue(value));
  CheckValueElements(tensor);
  return tensor;
}

}  // namespace

bool IsForTraining(std::string_view function) { return function == kTrainStep || function == kTestStep; }

TensorType DecodeFileType(const records::Type& message) {
  CheckRank(message.shape_size());
  TensorType type = Decode(message);
  CheckSizes(type.shape);
  if (type.sparse && IsString(type.dtype)) throw InvalidArgument("strings cannot be sparse");
  return type;
}

InvalidArgument InvalidTracedFile(std::string_view why) {
  return InvalidArgument("the .tensord file is not valid, so export the model again: {}", why);
}

TracedFile ReadTracedFile(ByteStream& stream, bool with_training, const Resources& resources) {
  SectionReader reader(stream, resources.cancellation);
  TracedFile file{.charge = Charge(resources.memory)};
  const std::shared_ptr<traced::Manifest> manifest = ReadManifest(reader, resources.memory, file.charge);
  std::vector<bool> wanted(manifest->values_size(), true);
  if (!with_training) {
    auto& functions = *manifest->mutable_functions();
    const auto trains = [](const traced::Function& function) { return IsForTraining(function.name()); };
    // NOLINTNEXTLINE(modernize-use-ranges): Protobuf's iterators are not those of ranges.
    functions.erase(std::remove_if(functions.begin(), functions.end(), trains), functions.end());
    wanted = FindUsedValues(*manifest);
  }
  CheckValuesFit(*manifest, wanted, resources.memory);

  for (const traced::Value& value : manifest->values()) {
    resources.cancellation.Check();
    if (wanted[file.values.size()]) {
      file.values.emplace_back(ReadValue(reader, value, resources.memory));
    } else {
      reader.Read(value.bytes(), [](std::string_view) {});
      reader.EndSection(NameOfValue(value));
      file.values.emplace_back();
    }
  }
  if (!stream.Take().empty()) throw DamagedFile("it goes on after its end");
  file.manifest = manifest;
  return file;
}

void WriteTracedFile(const TracedFile& file, const Resources& resources, FunctionRef<void(std::string_view)> write) {
  const uint64_t size = file.manifest->ByteSizeLong();
  if (size > kLargestManifest) {
    throw ResourceExhausted("the model's op calls take over 1 GiB; give them their numbers as tensors, not as lists");
  }
  const Charge charge(resources.memory, static_cast<int64_t>(size));
  SectionWriter writer(resources, write);
  writer.WriteText(kTracedFileMagic);
  writer.WriteNumber(kTracedFormat);
  writer.WriteNumber(size);
  writer.EndSection();
  writer.WriteText(file.manifest->SerializeAsString());
  writer.EndSection();
  for (const std::optional<AnyTensor>& value : file.values) {
    const auto* sparse = std::get_if<SparseTensor>(&value.value());
    if (sparse != nullptr) writer.Write(sparse->positions.span());
    writer.Write((sparse != nullptr ? sparse->values : std::get<Tensor>(*value)).span());
    writer.EndSection();
  }
  writer.Flush();
}

}  // namespace tensord::core
