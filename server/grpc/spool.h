#pragma once

#include <cstdint>
#include <span>

#include "core/models/files/descriptor.h"

namespace tensord::server {

// A queue of bytes in a temporary file that has no name, and that is open only while it holds some.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() { Close(); }

  std::int64_t size() const { return written_ - read_; }

  // Both throw std::system_error. So does Push if the spools of the process would pass 8 GiB together.
  void Push(std::span<const std::uint8_t> bytes);
  // Fills `bytes`, which must be at most size().
  void Pop(std::span<std::uint8_t> bytes);

 private:
  void Open();
  void Close();

  core::Descriptor file_;
  std::int64_t written_ = 0;
  std::int64_t read_ = 0;
};

}  // namespace tensord::server
