#pragma once

#include <zip.h>

#include <memory>

namespace tensord::core {

// The members of a .keras file.
inline constexpr const char* kMetadataMember = "metadata.json";
inline constexpr const char* kConfigMember = "config.json";
inline constexpr const char* kWeightsMember = "model.weights.h5";

struct ZipDeleter {
  void operator()(zip_t* zip) const { zip_discard(zip); }
  void operator()(zip_file_t* file) const { zip_fclose(file); }
  void operator()(zip_source_t* source) const { zip_source_free(source); }
};

template <class T>
using ZipPointer = std::unique_ptr<T, ZipDeleter>;

// Opens an archive on `source`, which stays the caller's as well. Null on failure.
inline ZipPointer<zip_t> OpenZip(zip_source_t* source, int flags, zip_error_t* error) {
  ZipPointer<zip_t> zip(zip_open_from_source(source, flags, error));
  if (zip) zip_source_keep(source);
  return zip;
}

}  // namespace tensord::core
