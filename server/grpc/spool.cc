#include "server/grpc/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace tensord::server {
namespace {

constexpr std::int64_t kMostSpooledBytes = std::int64_t{8} << 30;
std::atomic<std::int64_t> spooled_bytes = 0;

[[noreturn]] void FailToSpool(int error) { throw std::system_error(error, std::generic_category()); }

// `move` is pread or pwrite.
void MoveAll(auto move, int file, auto bytes, std::int64_t offset) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(move(file, bytes.data(), bytes.size(), offset));
    if (count <= 0) FailToSpool(count < 0 ? errno : EIO);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace

void Spool::Push(std::span<const std::uint8_t> bytes) {
  if (spooled_bytes + std::ssize(bytes) > kMostSpooledBytes) FailToSpool(EDQUOT);
  if (!file_) Open();
  MoveAll(pwrite, file_.get(), bytes, written_);
  written_ += std::ssize(bytes);
  spooled_bytes += std::ssize(bytes);
}

void Spool::Pop(std::span<std::uint8_t> bytes) {
  MoveAll(pread, file_.get(), bytes, read_);
  read_ += std::ssize(bytes);
  if (size() == 0) Close();
}

void Spool::Open() {
  std::string path = std::filesystem::temp_directory_path() / "tensord-XXXXXX";
  file_ = core::Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) FailToSpool(errno);
  unlink(path.c_str());
}

void Spool::Close() {
  file_ = core::Descriptor();
  spooled_bytes -= written_;
  written_ = read_ = 0;
}

}  // namespace tensord::server
