#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/tensor/blob.h"

namespace tensord::core {

// Writes a tensor bundle of one shard, whose files are to be named DataFileName(prefix, 0, 1) and
// IndexFileName(prefix). The caller finishes both blobs. Borrows its arguments; one thread uses it.
class BundleWriter {
 public:
  BundleWriter(BlobWriter& data, const Resources& resources);

  // Keys may come in any order, but reading is fastest if they ascend. These throw Error(kInvalidArgument) for a key
  // that is empty or already there, and what the blob's writer does.
  void Add(std::string_view key, const Tensor& tensor);
  void AddString(std::string_view key, std::string_view text);  // As a scalar.

  // Comes last. It touches only `index`, so the data may be finished first.
  void WriteIndex(BlobWriter& index) const;

 private:
  void AddStrings(std::string_view key, const Ints& sizes, FunctionRef<std::string_view(int64_t)> text_at);
  void Record(std::string_view key, int dtype_code, const Ints& sizes, int64_t bytes, uint32_t checksum);

  BlobWriter& data_;
  Resources resources_;
  Charge charge_;
  int64_t offset_ = 0;
  std::map<std::string, std::string, std::less<>> entries_;  // Serialised.
};

}  // namespace tensord::core
