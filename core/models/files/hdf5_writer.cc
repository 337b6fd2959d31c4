#include "core/models/files/hdf5_writer.h"

#include <algorithm>
#include <vector>

#include "core/base/cancellable_mutex.h"
#include "core/models/files/hdf5_support.h"

namespace tensord::core {
namespace {

using hdf5::Checked;
using hdf5::Handle;

CancellableMutex library_mutex;  // Not every build of HDF5 has its own.

// At least the size of the file. A group takes about 1 KiB, and its heap of names is moved as it doubles.
int64_t RoomFor(const Archive& archive) {
  constexpr int64_t kObjectBytes = 2 << 10;
  int64_t room = 2 * hdf5::MemoryFile::kGrowthStep;
  std::string_view previous;
  for (const auto& [path, tensor] : archive.datasets) {
    const auto shared = std::ranges::mismatch(path, previous).in1;  // The groups up to here exist already.
    const int64_t new_objects = 1 + std::count(shared, path.end(), '/');
    room += tensor.bytes() + new_objects * kObjectBytes + 8 * std::ssize(path);
    previous = path;
  }
  return room;
}

// Keras knows bfloat16 by this attribute.
void MarkAsBFloat16(hid_t dataset) {
  const Handle type(H5Tcopy(H5T_C_S1));
  Checked(H5Tset_size(type, H5T_VARIABLE));
  Checked(H5Tset_cset(type, H5T_CSET_UTF8));
  const Handle attribute(H5Acreate2(dataset, "dtype", type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  const char* name = "bfloat16";
  Checked(H5Awrite(attribute, type, static_cast<const void*>(&name)));
}

void WriteDataset(hid_t file, const std::string& path, const Tensor& tensor) {
  const Handle linking(H5Pcreate(H5P_LINK_CREATE));
  Checked(H5Pset_create_intermediate_group(linking, 1));
  const std::vector<hsize_t> sizes(tensor.sizes().begin(), tensor.sizes().end());
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  const Handle type = hdf5::TypeOf(tensor.dtype());
  const Handle dataset(H5Dcreate2(file, path.c_str(), type, space, linking, H5P_DEFAULT, H5P_DEFAULT));
  if (tensor.count() > 0) Checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.data()));
  if (tensor.dtype() == DType::kBFloat16) MarkAsBFloat16(dataset);
}

}  // namespace

Hdf5Image WriteHdf5(const Archive& archive, const Resources& resources) {
  Hdf5Image image{.bytes = Tensor(resources.memory, DType::kUInt8, {RoomFor(archive)})};
  const CancellableMutex::Lock lock(library_mutex, resources.cancellation);
  {
    const hdf5::MemoryFile file(image.bytes.mutable_span(), hdf5::MemoryFile::Mode::kCreate);
    for (const auto& [path, tensor] : archive.datasets) {
      resources.cancellation.Check();
      WriteDataset(file.id(), path, tensor);
    }
    Checked(H5Fflush(file.id(), H5F_SCOPE_LOCAL));
    image.size = Checked(H5Fget_file_image(file.id(), nullptr, 0));
  }  // Closing the file completes it.
  return image;
}

}  // namespace tensord::core
