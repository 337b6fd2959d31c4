#include "core/models/files/hdf5_support.h"

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/base/error.h"

namespace tensord::core::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little);

// The library looks for a file of this name even when it works in memory. None can exist.
constexpr const char* kImpossibleName = "/dev/null/model.h5";

// Whenever the library would allocate, copy or free a file's bytes, these have it use `image` in place.
H5FD_file_image_callbacks_t Lending(std::span<std::byte>& image) {
  static constexpr auto kLend = [](size_t size, H5FD_file_image_op_t, void* context) -> void* {
    const auto& lent = *static_cast<std::span<std::byte>*>(context);
    return size <= lent.size() ? lent.data() : nullptr;
  };
  return {.image_malloc = kLend,
          .image_memcpy = [](void* to, const void*, size_t, H5FD_file_image_op_t, void*) { return to; },
          .image_realloc = [](void*, size_t size, H5FD_file_image_op_t operation,
                              void* context) { return kLend(size, operation, context); },
          .image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; },
          .udata_copy = [](void* context) { return context; },
          .udata_free = [](void*) { return 0; },
          .udata = &image};
}

Handle BoolType() {
  constexpr int8_t kFalse = 0;
  constexpr int8_t kTrue = 1;
  Handle type(H5Tenum_create(H5T_STD_I8LE));
  Checked(H5Tenum_insert(type, "FALSE", &kFalse));
  Checked(H5Tenum_insert(type, "TRUE", &kTrue));
  return type;
}

Handle Float16Type() {
  Handle type(H5Tcopy(H5T_IEEE_F32LE));
  Checked(H5Tset_fields(type, /*spos=*/15, /*epos=*/10, /*esize=*/5, /*mpos=*/0, /*msize=*/10));
  Checked(H5Tset_size(type, 2));
  Checked(H5Tset_ebias(type, 15));
  return type;
}

Handle IntegerType(DType dtype) {
  Handle type(H5Tcopy(IsUnsigned(dtype) ? H5T_STD_U64LE : H5T_STD_I64LE));
  Checked(H5Tset_size(type, SizeOf(dtype)));
  return type;
}

}  // namespace

void ThrowLastError() {
  std::string cause;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* kept) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  throw InvalidArgument("the model's HDF5 data is corrupt or truncated: {}", cause);
}

Handle MemoryFile::Open(Mode mode) {
  Checked(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr));
  Checked(H5PLset_loading_state(0));

  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  Checked(H5Pset_fapl_core(access, kGrowthStep, /*backing_store=*/false));
  H5FD_file_image_callbacks_t callbacks = Lending(image_);
  Checked(H5Pset_file_image_callbacks(access, &callbacks));
  if (mode == Mode::kCreate) return Handle(H5Fcreate(kImpossibleName, H5F_ACC_TRUNC, H5P_DEFAULT, access));
  Checked(H5Pset_file_image(access, image_.data(), image_.size()));
  return Handle(H5Fopen(kImpossibleName, H5F_ACC_RDONLY, access));
}

Handle TypeOf(DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return BoolType();
    case DType::kFloat16:
      return Float16Type();
    case DType::kBFloat16:
      return Handle(H5Tcreate(H5T_OPAQUE, 2));
    case DType::kFloat32:
      return Handle(H5Tcopy(H5T_IEEE_F32LE));
    case DType::kFloat64:
      return Handle(H5Tcopy(H5T_IEEE_F64LE));
    case DType::kInt8:
    case DType::kInt16:
    case DType::kInt32:
    case DType::kInt64:
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kUInt32:
    case DType::kUInt64:
      return IntegerType(dtype);
    case DType::kString:
      RefuseStrings();
  }
  std::abort();
}

}  // namespace tensord::core::hdf5
