#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/tensor/blob.h"

namespace tensord::core {

// The names of a checkpoint's files.
std::string IndexFileName(std::string_view prefix);
std::string DataFileName(std::string_view prefix, int64_t shard, int64_t shard_count);

// A tensor in a bundle.
struct BundleEntry {
  // Some or all of its elements, in row-major order.
  struct Part {
    int64_t shard = 0;
    int64_t offset = 0;
    int64_t bytes = 0;
    uint32_t checksum = 0;
    Ints start;  // The box that it fills. Both are empty if it is the whole tensor.
    Ints sizes;
  };

  std::string key;
  std::optional<DType> dtype;  // Absent if tensord lacks it. Such an entry cannot be read as a tensor.
  std::string dtype_name;      // Always there: "float32", "string", "complex64".
  Ints sizes;
  std::vector<Part> parts;
};

// TensorFlow's tensor bundle, the files of one checkpoint: an index, and the data shards that it points into. It holds
// its blobs and is immutable, so any thread may use it.
class Bundle {
 public:
  using Blobs = std::vector<std::shared_ptr<const Blob>>;
  // Gives null, or throws, if there is no file of that name.
  using FindFile = FunctionRef<std::shared_ptr<const Blob>(const std::string& name)>;

  // Both read and check the whole index, and no data. They throw Error(kNotFound) if a file is missing,
  // Error(kDataLoss) if the index is damaged or a shard is too short for it, and Error(kInvalidArgument) if the bundle
  // is of a kind that we cannot read. Errors name the file, and the key if there is one.
  // Once it is open it goes by `alias`, if there is one.
  static std::shared_ptr<const Bundle> Open(std::string prefix, FindFile find_file, const Resources& resources,
                                            std::string_view alias = "");
  // From the blobs() of a bundle that was open before.
  static std::shared_ptr<const Bundle> Reopen(std::string prefix, const Blobs& blobs, const Resources& resources);

  const std::string& prefix() const { return prefix_; }
  const Blobs& blobs() const { return blobs_; }  // The index, then each shard.
  int64_t shard_count() const { return std::ssize(blobs_) - 1; }

  // In key order, the object graph among them. A sliced tensor is one entry.
  std::span<const BundleEntry> entries() const { return entries_; }
  const BundleEntry* Find(std::string_view key) const;  // Null if there is none.

 private:
  Bundle() = default;

  std::string prefix_;
  Blobs blobs_;
  Charge charge_;
  std::vector<BundleEntry> entries_;
};

// How errors name the file and key of a part.
std::string PlaceOf(const Bundle& bundle, const BundleEntry& entry, const BundleEntry::Part& part);

// Reads a bundle's values. Use one for all the reads of a call: it keeps its place in the shards, which makes small
// reads in key order cheap. Borrows its arguments; one thread uses it.
class BundleReader {
 public:
  BundleReader(const Bundle& bundle, const Resources& resources) : bundle_(bundle), resources_(resources) {}

  // These take one of the bundle's entries. They throw Error(kDataLoss) for a bad checksum, and
  // Error(kInvalidArgument) if the entry is of another kind.
  Tensor Read(const BundleEntry& entry);
  // The bytes that Read would give, checked but left where they are; or null if they are not there as they stand.
  std::shared_ptr<const Blob> ReadInPlace(const BundleEntry& entry);
  // The bytes of a scalar string, as a uint8 vector.
  Tensor ReadString(const BundleEntry& entry);

 private:
  using ShardReader = std::pair<int64_t, std::unique_ptr<BlobReader>>;

  Tensor ReadStrings(const BundleEntry& entry);
  BlobReader& Shard(int64_t shard);

  const Bundle& bundle_;
  Resources resources_;
  std::vector<ShardReader> recent_shards_;  // The last used is last.
};

}  // namespace tensord::core
