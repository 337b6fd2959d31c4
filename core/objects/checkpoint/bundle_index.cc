#include "core/objects/checkpoint/bundle_index.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/error.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/checkpoint/index_table.h"
#include "core/objects/checkpoint/messages.pb.h"

namespace tensord::core {
namespace {

using Part = BundleEntry::Part;

constexpr int64_t kBytesPerEntry = 2 * sizeof(BundleEntry) + sizeof(Part) + 64;
constexpr int64_t kBytesPerAxis = 4 * sizeof(int64_t);  // In an entry's sizes, and a slice's box.

Ints SizesOf(const checkpoint::Entry::Shape& shape) {
  Ints sizes;
  for (const auto& dim : shape.dims()) sizes.push_back(dim.size());
  try {
    CheckSizes(ToShape(sizes));
  } catch (const Error&) {
    throw DataLoss("no tensor can have shape {}", ToString(sizes));
  }
  return sizes;
}

bool Overlap(const Part& a, const Part& b) {
  for (size_t axis = 0; axis < a.start.size(); ++axis) {
    if (std::max(a.start[axis], b.start[axis]) >=
        std::min(a.start[axis] + a.sizes[axis], b.start[axis] + b.sizes[axis])) {
      return false;
    }
  }
  return true;
}

// Sorts the parts of a sliced entry, which all lie within it, and checks that each element is in exactly one.
void CheckCover(BundleEntry& entry, const Cancellation& cancellation) {
  std::vector<Part>& parts = entry.parts;
  std::ranges::sort(parts, {}, &Part::start);
  // They are now in order along the first axis that is cut, so each need be compared only with the next few.
  const Ints& last = parts.back().start;
  const size_t axis = std::ranges::mismatch(parts.front().start, last).in2 - last.begin();
  int64_t uncovered = ElementCount(entry.sizes);
  size_t comparisons = 0;
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    for (auto next = part + 1; next != parts.end(); ++next) {
      cancellation.CheckAtTimes(comparisons++);
      if (axis < last.size() && next->start[axis] >= part->start[axis] + part->sizes[axis]) break;
      if (Overlap(*part, *next)) {
        throw DataLoss("the slices that start at {} and {} overlap", ToString(part->start), ToString(next->start));
      }
    }
    uncovered -= ElementCount(part->sizes);
  }
  if (uncovered != 0) {
    throw DataLoss("its slices leave out {} of its {} elements", uncovered, ElementCount(entry.sizes));
  }
}

// Takes the rows in key order: the header, the slices, and then the tensors.
class IndexParser {
 public:
  explicit IndexParser(const Resources& resources)
      : resources_(resources), index_{.charge = Charge(resources.memory)} {}

  void Add(std::string_view key, std::string_view value) {
    if (key.empty()) return ReadHeader(value);
    RequireHeader();
    try {
      AddEntry(key, value);
    } catch (const Error& error) {
      throw error.At("key " + QuotedName(key));
    }
  }

  BundleIndex Finish() && {
    RequireHeader();
    return std::move(index_);
  }

 private:
  void RequireHeader() const {
    if (!has_header_) throw DataLoss("it has no header, so it is not the index of a TensorFlow checkpoint");
  }

  void ReadHeader(std::string_view value) {
    constexpr size_t kLongest = 4096;
    checkpoint::Header header;
    Charge charge(resources_.memory);
    if (value.size() > kLongest || !ParseMessage(value, header, charge) || header.shard_count() < 0) {
      throw DataLoss("its header is malformed");
    }
    if (header.endianness() != 0) {
      throw InvalidArgument("it is big-endian; restore and save it again with TensorFlow on a little-endian machine");
    }
    const auto& version = header.version();
    if (version.min_consumer() > kBundleVersion || std::ranges::count(version.bad_consumers(), kBundleVersion) > 0) {
      throw InvalidArgument("it is in version {} of the bundle format, which a reader of version {} may not open",
                            version.producer(), kBundleVersion);
    }
    index_.shard_count = header.shard_count();
    has_header_ = true;
  }

  void AddEntry(std::string_view key, std::string_view value) {
    checkpoint::Entry message;
    Charge charge(resources_.memory);
    if (!ParseMessage(value, message, charge)) throw DataLoss("its entry is malformed");
    index_.charge.Grow(kBytesPerEntry + std::ssize(key) + kBytesPerAxis * message.shape().dims_size());
    BundleEntry entry{.dtype = DTypeOfCode(message.dtype()),
                      .dtype_name = NameOfCode(message.dtype()),
                      .sizes = SizesOf(message.shape())};
    if (IsSliceKey(key)) {
      entry.parts.push_back(PartOf(message, entry));
      slices_.emplace(key, std::move(entry));
      return;
    }

    if (!IsUtf8(key)) throw DataLoss("it is not UTF-8");
    entry.key = key;
    if (message.slices().empty()) {
      entry.parts.push_back(PartOf(message, entry));
    } else {
      for (const auto& slice : message.slices()) entry.parts.push_back(TakeSlice(slice, entry));
      if (entry.dtype == DType::kString) entry.dtype.reset();  // Strings are read only whole.
      if (entry.dtype) CheckCover(entry, resources_.cancellation);
    }
    index_.entries.push_back(std::move(entry));
  }

  Part PartOf(const checkpoint::Entry& message, const BundleEntry& entry) const {
    const Part part{message.shard(), message.offset(), message.size(), message.checksum()};
    if (part.shard < 0 || part.shard >= index_.shard_count) {
      throw DataLoss("it is in shard {}, but the header counts {}", part.shard, index_.shard_count);
    }
    if (part.offset < 0 || part.bytes < 0 || part.bytes > INT64_MAX - part.offset) {
      throw DataLoss("no file has {} bytes at offset {}", part.bytes, part.offset);
    }
    if (entry.dtype && !IsString(*entry.dtype) &&
        (part.bytes % SizeOf(*entry.dtype) != 0 || part.bytes / SizeOf(*entry.dtype) != ElementCount(entry.sizes))) {
      throw DataLoss("{} bytes are not a {} tensor of shape {}", part.bytes, *entry.dtype, ToString(entry.sizes));
    }
    return part;
  }

  Part TakeSlice(const checkpoint::Entry::Slice& slice, const BundleEntry& whole) {
    resources_.cancellation.Check();
    if (std::cmp_not_equal(slice.extents_size(), whole.sizes.size())) {
      throw DataLoss("a slice of rank {} is no part of shape {}", slice.extents_size(), ToString(whole.sizes));
    }
    Ints start;
    Ints lengths;
    Ints sizes;
    for (const auto& extent : slice.extents()) {
      const int64_t size = whole.sizes[start.size()];
      start.push_back(extent.start());
      lengths.push_back(extent.has_length() ? extent.length() : -1);
      sizes.push_back(lengths.back() == -1 ? size : lengths.back());
      if (start.back() < 0 || sizes.back() < 0 || sizes.back() > size - start.back()) {
        throw DataLoss("a slice lies outside shape {}", ToString(whole.sizes));
      }
    }
    const auto stored = slices_.extract(SliceKey(whole.key, start, lengths));
    if (stored.empty()) throw DataLoss("the slice that starts at {} is missing or listed twice", ToString(start));
    const BundleEntry& entry = stored.mapped();
    if (entry.dtype_name != whole.dtype_name || entry.sizes != sizes) {
      throw DataLoss("the slice that starts at {} is {} {}, but should be {} {}", ToString(start), entry.dtype_name,
                     ToString(entry.sizes), whole.dtype_name, ToString(sizes));
    }
    Part part = entry.parts.front();
    part.start = std::move(start);
    part.sizes = std::move(sizes);
    return part;
  }

  Resources resources_;
  BundleIndex index_;
  bool has_header_ = false;
  std::map<std::string, BundleEntry> slices_;  // Those that no tensor has claimed yet.
};

}  // namespace

BundleIndex ReadBundleIndex(const Blob& file, const Resources& resources) {
  IndexParser parser(resources);
  ReadTable(file, [&](std::string_view key, std::string_view value) { parser.Add(key, value); }, resources);
  return std::move(parser).Finish();
}

}  // namespace tensord::core
