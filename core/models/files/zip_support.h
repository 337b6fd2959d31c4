#pragma once

#include <zip.h>

#include <memory>
#include <string_view>

namespace tensord::core {

// The members of a .keras file.
inline constexpr const char* kMetadataMember = "metadata.json";
inline constexpr const char* kConfigMember = "config.json";
inline constexpr const char* kWeightsMember = "model.weights.h5";
// The path of a layer's group comes between these two.
inline constexpr std::string_view kAssetsFolder = "assets/";
inline constexpr std::string_view kVocabularyFile = "vocabulary.txt";
// TextVectorization has its vocabulary and weights a second time in this group of its own.
inline constexpr std::string_view kInnerLookup = "_lookup_layer/";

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
