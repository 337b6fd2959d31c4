#pragma once

#include <hdf5.h>

#include <cstddef>
#include <span>
#include <utility>

#include "core/tensor/dtype.h"

// What reading and writing HDF5 share. Only one thread at a time may use any of it.
namespace tensord::core::hdf5 {

// Throws Error(kInvalidArgument) with the library's account of the call that has just failed.
[[noreturn]] void ThrowLastError();

// Passes on what a call of the library returned, unless that reports a failure.
auto Checked(auto result) {
  if (result < 0) ThrowLastError();
  return result;
}

// Owns an identifier of any kind, and stands in for it.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(Checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

// A file whose bytes are `image` itself, which must outlive it. Only one may be open at a time.
class MemoryFile {
 public:
  static constexpr size_t kGrowthStep = 64 << 10;

  enum class Mode : uint8_t { kRead, kCreate };  // A created file can grow to fill the image.

  MemoryFile(std::span<std::byte> image, Mode mode) : image_(image), file_(Open(mode)) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  hid_t id() const { return file_; }

 private:
  Handle Open(Mode mode);

  std::span<std::byte> image_;
  Handle file_;
};

// The type under which h5py stores that dtype on a little-endian machine.
Handle TypeOf(DType dtype);

}  // namespace tensord::core::hdf5
