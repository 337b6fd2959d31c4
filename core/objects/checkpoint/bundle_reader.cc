#include "core/objects/checkpoint/bundle_reader.h"

#include <algorithm>
#include <utility>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/kernels/layout.h"
#include "core/kernels/strided_copy.h"
#include "core/objects/checkpoint/bundle_index.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/tensor/strings.h"

namespace tensord::core {
namespace {

using Part = BundleEntry::Part;

class BlobRange final : public Blob {
 public:
  BlobRange(std::shared_ptr<const Blob> whole, int64_t start, int64_t size)
      : whole_(std::move(whole)), start_(start), size_(size) {}

  int64_t size() const override { return size_; }

  Piece PieceAt(int64_t offset, const Resources& resources) const override {
    const Piece piece = whole_->PieceAt(start_ + offset, resources);
    const std::span<const std::byte> rest = piece.bytes.span().subspan(start_ + offset - piece.offset);
    Tensor bytes(resources.memory, DType::kUInt8, {std::min({std::ssize(rest), size_ - offset, kBytesPerStep})});
    std::ranges::copy(rest.first(bytes.bytes()), bytes.mutable_data());
    return {offset, std::move(bytes)};
  }

 private:
  std::shared_ptr<const Blob> whole_;
  int64_t start_;
  int64_t size_;
};

[[noreturn]] void RefuseDamaged(const Bundle& bundle, const BundleEntry& entry, const Part& part) {
  throw DataLoss("{}: its bytes do not match their checksum; the file is damaged, or belongs to another index",
                 PlaceOf(bundle, entry, part));
}

[[noreturn]] void RefuseType(const Bundle& bundle, const BundleEntry& entry, std::string_view problem) {
  throw InvalidArgument("{}: key {}: it is {} {}, {}", QuotedName(IndexFileName(bundle.prefix())),
                        QuotedName(entry.key), entry.dtype_name, ToString(entry.sizes), problem);
}

std::shared_ptr<const Blob> FindOrRefuse(Bundle::FindFile find_file, const std::string& name) {
  std::shared_ptr<const Blob> file = find_file(name);
  if (!file) throw NotFound("{} is missing; a checkpoint needs its index and all its data files", QuotedName(name));
  return file;
}

void CheckShardSizes(const Bundle& bundle) {
  for (const BundleEntry& entry : bundle.entries()) {
    for (const Part& part : entry.parts) {
      const int64_t size = bundle.blobs()[1 + part.shard]->size();
      if (part.offset + part.bytes <= size) continue;
      throw DataLoss("{}: it ends at byte {}, but the file has only {}; the file is cut short",
                     PlaceOf(bundle, entry, part), part.offset + part.bytes, size);
    }
  }
}

// Fills `bytes`, and carries a checksum on over them.
uint32_t ReadRun(BlobReader& shard, int64_t offset, std::span<std::byte> bytes, uint32_t checksum) {
  for (int64_t done = 0; done < std::ssize(bytes); done += kBytesPerStep) {
    const std::span<std::byte> step = bytes.subspan(done, std::min(kBytesPerStep, std::ssize(bytes) - done));
    shard.Read(offset + done, step);
    checksum = Crc32c(step, checksum);
  }
  return checksum;
}

// Scatters a slice to its box in `whole`, a step at a time, and gives its checksum.
uint32_t ReadSlice(BlobReader& shard, const Part& part, Tensor& whole, MemoryBudget& memory) {
  if (part.bytes == 0) return 0;
  Layout box = Layout::RowMajor(whole.sizes());
  for (size_t axis = 0; axis < part.start.size(); ++axis) box.offset += part.start[axis] * box.strides[axis];
  box.sizes = part.sizes;
  box = box.Collapsed();

  const int64_t width = SizeOf(whole.dtype());
  Tensor run(memory, DType::kUInt8, {std::min(kBytesPerStep, part.bytes)});
  uint32_t checksum = 0;
  for (int64_t done = 0; done < part.bytes; done += kBytesPerStep) {
    const int64_t bytes = std::min(kBytesPerStep, part.bytes - done);
    checksum = ReadRun(shard, part.offset + done, run.mutable_span().first(bytes), checksum);
    WriteStrided(whole.mutable_data(), box, width, done / width, bytes / width, run.data());
  }
  return checksum;
}

}  // namespace

std::string IndexFileName(std::string_view prefix) { return fmt::format("{}.index", prefix); }

std::string DataFileName(std::string_view prefix, int64_t shard, int64_t shard_count) {
  return fmt::format("{}.data-{:05}-of-{:05}", prefix, shard, shard_count);
}

std::shared_ptr<const Bundle> Bundle::Open(std::string prefix, FindFile find_file, const Resources& resources,
                                           std::string_view alias) {
  const std::string index_name = IndexFileName(prefix);
  Blobs blobs{FindOrRefuse(find_file, index_name)};
  BundleIndex index;
  try {
    index = ReadBundleIndex(*blobs.front(), resources);
  } catch (const Error& error) {
    throw error.At(QuotedName(index_name));
  }
  for (int64_t shard = 0; shard < index.shard_count; ++shard) {
    index.charge.Grow(2 * sizeof(Blobs::value_type));
    blobs.push_back(FindOrRefuse(find_file, DataFileName(prefix, shard, index.shard_count)));
  }

  Bundle bundle;
  bundle.prefix_ = alias.empty() ? std::move(prefix) : Printable(alias);
  bundle.blobs_ = std::move(blobs);
  bundle.charge_ = std::move(index.charge);
  bundle.entries_ = std::move(index.entries);
  CheckShardSizes(bundle);
  return std::make_shared<const Bundle>(std::move(bundle));
}

std::shared_ptr<const Bundle> Bundle::Reopen(std::string prefix, const Blobs& blobs, const Resources& resources) {
  auto next = blobs.begin();
  return Open(
      std::move(prefix), [&](const std::string&) { return next == blobs.end() ? nullptr : *next++; }, resources);
}

const BundleEntry* Bundle::Find(std::string_view key) const {
  const auto found = std::ranges::lower_bound(entries_, key, std::less<>(), &BundleEntry::key);
  return found != entries_.end() && found->key == key ? &*found : nullptr;
}

std::string PlaceOf(const Bundle& bundle, const BundleEntry& entry, const Part& part) {
  return fmt::format("{}: key {}", QuotedName(DataFileName(bundle.prefix(), part.shard, bundle.shard_count())),
                     QuotedName(entry.key));
}

Tensor BundleReader::Read(const BundleEntry& entry) {
  if (!entry.dtype) RefuseType(bundle_, entry, "and tensord has no such dtype");
  if (std::ssize(entry.sizes) > kMaxRank) RefuseType(bundle_, entry, fmt::format("and rank is at most {}", kMaxRank));
  if (IsString(*entry.dtype)) return ReadStrings(entry);
  Tensor tensor(resources_.memory, *entry.dtype, entry.sizes);
  for (const Part& part : entry.parts) {
    BlobReader& shard = Shard(part.shard);
    const uint32_t checksum = part.bytes == tensor.bytes() ? ReadRun(shard, part.offset, tensor.mutable_span(), 0)
                                                           : ReadSlice(shard, part, tensor, resources_.memory);
    if (Masked(checksum) != part.checksum) RefuseDamaged(bundle_, entry, part);
  }
  if (tensor.dtype() == DType::kBool) {
    // Kernels count on 0 and 1.
    for (uint8_t& element : tensor.mutable_elements<uint8_t>()) element = element == 0 ? 0 : 1;
  }
  return tensor;
}

std::shared_ptr<const Blob> BundleReader::ReadInPlace(const BundleEntry& entry) {
  if (!entry.dtype || entry.dtype == DType::kBool || IsString(*entry.dtype) || entry.parts.size() != 1) return nullptr;
  const Part& part = entry.parts.front();
  Tensor run(resources_.memory, DType::kUInt8, {std::min(kBytesPerStep, part.bytes)});
  uint32_t checksum = 0;
  for (int64_t done = 0; done < part.bytes; done += kBytesPerStep) {
    const std::span<std::byte> step = run.mutable_span().first(std::min(kBytesPerStep, part.bytes - done));
    checksum = ReadRun(Shard(part.shard), part.offset + done, step, checksum);
  }
  if (Masked(checksum) != part.checksum) RefuseDamaged(bundle_, entry, part);
  return std::make_shared<const BlobRange>(bundle_.blobs()[1 + part.shard], part.offset, part.bytes);
}

Tensor BundleReader::ReadString(const BundleEntry& entry) {
  if (entry.dtype != DType::kString || !entry.sizes.empty()) RefuseType(bundle_, entry, "but should be one string");
  const Tensor scalar = ReadStrings(entry);
  Tensor text(resources_.memory, DType::kUInt8, {std::ssize(scalar.text(0))});
  std::ranges::copy(AsBytes(scalar.text(0)), text.mutable_data());
  return text;
}

Tensor BundleReader::ReadStrings(const BundleEntry& entry) {
  const Part& part = entry.parts.front();
  const int64_t count = ElementCount(entry.sizes);
  if (count > part.bytes) RefuseDamaged(bundle_, entry, part);
  Tensor stored(resources_.memory, DType::kUInt8, {part.bytes});
  Shard(part.shard).Read(part.offset, stored.mutable_span());

  const Charge head_charge(resources_.memory, count * SizeOf(DType::kString));
  std::string_view lengths = AsText(stored);
  const StringHead head(count, [&](int64_t i) {
    resources_.cancellation.CheckAtTimes(i);
    return TakeVarint(lengths).value_or(0);
  });
  if (!AsText(stored).starts_with(head.bytes)) RefuseDamaged(bundle_, entry, part);

  lengths = head.bytes;
  std::string_view texts = AsText(stored).substr(head.bytes.size());
  uint32_t checksum = head.checksum;
  StringPacker packer(resources_.memory, resources_.cancellation);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t length = TakeVarint(lengths).value_or(0);
    if (length > texts.size()) RefuseDamaged(bundle_, entry, part);
    packer.Add(texts.substr(0, length));
    checksum = Crc32c(AsBytes(texts.substr(0, length)), checksum);
    texts.remove_prefix(length);
  }
  if (!texts.empty() || Masked(checksum) != part.checksum) RefuseDamaged(bundle_, entry, part);
  stored = {};
  return packer.Finish(entry.sizes);
}

// Each reader holds a piece of its shard, so only a few are kept.
BlobReader& BundleReader::Shard(int64_t shard) {
  constexpr size_t kMostKept = 8;
  const auto kept = std::ranges::find(recent_shards_, shard, &ShardReader::first);
  if (kept != recent_shards_.end()) {
    std::rotate(kept, kept + 1, recent_shards_.end());
  } else {
    if (recent_shards_.size() == kMostKept) recent_shards_.erase(recent_shards_.begin());
    recent_shards_.emplace_back(shard, std::make_unique<BlobReader>(*bundle_.blobs()[1 + shard], resources_));
  }
  return *recent_shards_.back().second;
}

}  // namespace tensord::core
