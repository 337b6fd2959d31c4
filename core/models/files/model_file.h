#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "core/base/memory_budget.h"
#include "core/models/files/descriptor.h"

namespace tensord::core {

// The bytes of one file, outside the heap, where a child process can map them.
class ModelFile {
 public:
  // An empty file in memory. Throws Error(kResourceExhausted), as does Append.
  explicit ModelFile(MemoryBudget& budget);

  // A file on disk, which is neither copied nor charged, and cannot be appended to. Throws Error(kNotFound), or
  // Error(kFailedPrecondition) if it is unreadable or no regular file.
  static ModelFile Open(const std::filesystem::path& path);

  void Append(std::string_view bytes);

  // Gives what it has read into `buffer`, which is nothing at the end. Throws Error(kFailedPrecondition).
  std::string_view Read(int64_t offset, std::span<char> buffer) const;

  int64_t size() const { return size_; }
  int descriptor() const { return descriptor_.get(); }

 private:
  ModelFile(Descriptor descriptor, int64_t size);

  Charge charge_;
  Descriptor descriptor_;
  int64_t size_ = 0;
};

}  // namespace tensord::core
