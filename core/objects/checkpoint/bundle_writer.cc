#include "core/objects/checkpoint/bundle_writer.h"

#include <algorithm>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/checkpoint/index_table.h"
#include "core/objects/checkpoint/messages.pb.h"

namespace tensord::core {
namespace {

uint32_t Checksum(std::span<const std::byte> bytes, uint32_t so_far, const Cancellation& cancellation) {
  for (int64_t done = 0; done < std::ssize(bytes); done += kBytesPerStep) {
    cancellation.Check();
    so_far = Crc32c(bytes.subspan(done, std::min(kBytesPerStep, std::ssize(bytes) - done)), so_far);
  }
  return so_far;
}

}  // namespace

BundleWriter::BundleWriter(BlobWriter& data, const Resources& resources)
    : data_(data), resources_(resources), charge_(resources.memory) {
  checkpoint::Header header;
  header.set_shard_count(1);
  header.mutable_version()->set_producer(kBundleVersion);
  entries_[""] = header.SerializeAsString();
}

void BundleWriter::Add(std::string_view key, const Tensor& tensor) {
  if (IsString(tensor.dtype())) return AddStrings(key, tensor.sizes(), [&](int64_t i) { return tensor.text(i); });
  const uint32_t checksum = Checksum(tensor.span(), 0, resources_.cancellation);
  Record(key, CodeOf(tensor.dtype()), tensor.sizes(), tensor.bytes(), checksum);
  data_.Append(tensor);
}

void BundleWriter::AddString(std::string_view key, std::string_view text) {
  AddStrings(key, {}, [&](int64_t) { return text; });
}

void BundleWriter::AddStrings(std::string_view key, const Ints& sizes, FunctionRef<std::string_view(int64_t)> text_at) {
  const int64_t count = ElementCount(sizes);
  const Charge lengths(resources_.memory, count * SizeOf(DType::kString));
  const StringHead head(count, [&](int64_t i) { return text_at(i).size(); });
  uint32_t checksum = head.checksum;
  int64_t bytes = std::ssize(head.bytes);
  for (int64_t i = 0; i < count; ++i) {
    checksum = Checksum(AsBytes(text_at(i)), checksum, resources_.cancellation);
    bytes += std::ssize(text_at(i));
  }
  Record(key, kStringCode, sizes, bytes, checksum);
  data_.Append(AsBytes(head.bytes));
  for (int64_t i = 0; i < count; ++i) data_.Append(AsBytes(text_at(i)));
}

void BundleWriter::WriteIndex(BlobWriter& index) const {
  const Charge table(resources_.memory, charge_.bytes());
  WriteTable(entries_, index);
}

void BundleWriter::Record(std::string_view key, int dtype_code, const Ints& sizes, int64_t bytes, uint32_t checksum) {
  if (key.empty() || IsSliceKey(key) || !IsUtf8(key)) {
    throw InvalidArgument("{} cannot be a key of a checkpoint; rename what is saved under it", QuotedName(key));
  }
  if (entries_.contains(key)) {
    throw InvalidArgument("two values would be saved under the key {}; rename one", QuotedName(key));
  }
  checkpoint::Entry entry;
  entry.set_dtype(dtype_code);
  checkpoint::Entry::Shape& shape = *entry.mutable_shape();
  for (const int64_t size : sizes) shape.add_dims()->set_size(size);
  entry.set_offset(offset_);
  entry.set_size(bytes);
  entry.set_checksum(Masked(checksum));

  constexpr int64_t kBytesPerEntry = 128;
  charge_.Grow(kBytesPerEntry + std::ssize(key) + static_cast<int64_t>(entry.ByteSizeLong()));
  entries_.emplace(key, entry.SerializeAsString());
  offset_ += bytes;
}

}  // namespace tensord::core
