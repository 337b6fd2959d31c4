#include "core/models/files/model_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"

namespace tensord::core {

ModelFile::ModelFile(MemoryBudget& budget) : charge_(budget), descriptor_(memfd_create("model", MFD_CLOEXEC)) {
  if (!descriptor_) throw ResourceExhausted("cannot hold a model file in memory: {}", SystemError());
}

ModelFile::ModelFile(Descriptor descriptor, int64_t size) : descriptor_(std::move(descriptor)), size_(size) {}

ModelFile ModelFile::Open(const std::filesystem::path& path) {
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // A FIFO would block.
  struct stat status{};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) {
    const Code code = errno == ENOENT ? Code::kNotFound : Code::kFailedPrecondition;
    throw Error(code, SystemError()).At(fmt::format("cannot open {}", path.string()));
  }
  if (!S_ISREG(status.st_mode)) throw FailedPrecondition("{} is not a regular file", path.string());
  return {std::move(descriptor), status.st_size};
}

std::string_view ModelFile::Read(int64_t offset, std::span<char> buffer) const {
  while (true) {
    const ssize_t count = pread(descriptor_.get(), buffer.data(), buffer.size(), offset);
    if (count >= 0) return {buffer.data(), static_cast<size_t>(count)};
    if (errno != EINTR) throw FailedPrecondition("cannot read the model file: {}", SystemError());
  }
}

void ModelFile::Append(std::string_view bytes) {
  charge_.Grow(std::ssize(bytes));
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw ResourceExhausted("cannot add to a model file of {} bytes: {}", size_, SystemError());
    bytes.remove_prefix(written);
    size_ += written;
  }
}

}  // namespace tensord::core
