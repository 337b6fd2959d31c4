#include "core/models/files/zip_reader.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/files/hdf5_reader.h"
#include "core/models/files/zip_support.h"

namespace tensord::core {
namespace {

InvalidArgument Corrupt(std::string_view cause) {
  return InvalidArgument("the .keras file is corrupt or truncated: {}", cause);
}

class ZipReader {
 public:
  ZipReader(std::string_view file, FunctionRef<void(int64_t)> reserve) : file_(file), reserve_(reserve) {
    zip_error_t error;
    zip_error_init(&error);
    source_.reset(zip_source_buffer_create(file.data(), file.size(), /*freep=*/0, &error));
    if (source_) zip_ = OpenZip(source_.get(), ZIP_RDONLY, &error);
    if (!zip_) throw Corrupt(zip_error_strerror(&error));
  }

  bool Has(const std::string& name) const { return zip_name_locate(zip_.get(), name.c_str(), 0) >= 0; }

  // Where a member of that name is: "" if at the top or nowhere, or else a folder with its slash.
  std::string FolderOf(const char* name) const {
    if (Has(name)) return "";
    const zip_int64_t index = zip_name_locate(zip_.get(), name, ZIP_FL_NODIR);
    const char* found = index < 0 ? nullptr : zip_get_name(zip_.get(), index, 0);
    const std::string_view path = found == nullptr ? "" : found;
    return std::string(path.substr(0, path.rfind('/') + 1));
  }

  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
      if (const char* name = zip_get_name(zip_.get(), index, 0)) names.emplace_back(name);
    }
    return names;
  }

  // The bytes last as long as this reader.
  std::string_view Read(const std::string& name) {
    zip_stat_t entry;
    if (zip_stat(zip_.get(), name.c_str(), 0, &entry) != 0) throw Corrupt(zip_strerror(zip_.get()));
    if (entry.encryption_method != ZIP_EM_NONE ||
        (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE)) {
      throw InvalidArgument("{} in the .keras file is encrypted, or compressed by other means than deflate",
                            Quoted(name));
    }
    const ZipPointer<zip_file_t> member(zip_fopen_index(zip_.get(), entry.index, 0));
    if (!member) throw Corrupt(zip_strerror(zip_.get()));

    const std::string_view bytes =
        entry.comp_method == ZIP_CM_STORE ? Locate(member.get(), entry.size) : Inflate(member.get(), entry.size);
    if (bytes.size() != entry.size ||
        crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()) != entry.crc) {
      throw Corrupt(fmt::format("{} fails its checksum", Quoted(name)));
    }
    return bytes;
  }

 private:
  // A stored member is used where it lies. libzip reveals that only by where it has got to after the first byte.
  std::string_view Locate(zip_file_t* member, size_t size) const {
    if (size == 0) return {};
    char first = 0;
    if (zip_fread(member, &first, 1) != 1) throw Corrupt(zip_file_strerror(member));
    const size_t start = zip_source_tell(source_.get()) - 1;
    return file_.substr(std::min(start, file_.size()), size);
  }

  std::string_view Inflate(zip_file_t* member, size_t size) {
    reserve_(static_cast<int64_t>(size));
    std::string& bytes = inflated_.emplace_back(size, '\0');
    size_t filled = 0;
    while (filled < size) {
      constexpr size_t kLongestRead = size_t{1} << 30U;  // zlib counts in 32 bits.
      const zip_int64_t got = zip_fread(member, &bytes[filled], std::min(size - filled, kLongestRead));
      if (got < 0) throw Corrupt(zip_file_strerror(member));
      if (got == 0) break;
      filled += got;
    }
    return {bytes.data(), filled};
  }

  std::string_view file_;
  FunctionRef<void(int64_t)> reserve_;
  ZipPointer<zip_source_t> source_;
  ZipPointer<zip_t> zip_;
  std::deque<std::string> inflated_;
};

std::string KerasVersionIn(std::string_view metadata) {
  const auto json = nlohmann::json::parse(metadata, nullptr, /*allow_exceptions=*/false);
  const auto version = json.find("keras_version");
  return version != json.end() && version->is_string() ? version->get<std::string>() : "";
}

void CheckMembers(const ZipReader& zip, const std::string& folder) {
  if (!zip.Has(folder + kConfigMember)) {
    if (zip.Has(zip.FolderOf("saved_model.pb") + "saved_model.pb")) {
      throw InvalidArgument("the file is a zipped SavedModel; save the model with model.save('NAME.keras')");
    }
    throw InvalidArgument("the zip file has no {}, so it is no .keras model", kConfigMember);
  }
  if (!zip.Has(folder + kWeightsMember)) {
    throw InvalidArgument("the .keras file has no {}; save it with its weights in HDF5, and not in shards",
                          kWeightsMember);
  }
}

void SendVocabularies(ZipReader& zip, const std::string& folder, ArchiveSender& sender) {
  const std::string assets = folder + std::string(kAssetsFolder);
  for (const std::string& name : zip.Names()) {
    std::string path = name;
    std::ranges::replace(path, '\\', '/');
    if (!path.starts_with(assets) || !path.ends_with(kVocabularyFile)) continue;
    path = path.substr(assets.size(), path.size() - assets.size() - kVocabularyFile.size());
    if (!path.ends_with(kInnerLookup)) sender.SendVocabulary(path, zip.Read(name));
  }
}

}  // namespace

void SendKerasModel(std::string_view file, ArchiveSender& sender, FunctionRef<void(int64_t)> reserve) {
  ZipReader zip(file, reserve);
  const std::string folder = zip.FolderOf(kConfigMember);
  CheckMembers(zip, folder);
  const std::string metadata = folder + kMetadataMember;
  const std::string version = zip.Has(metadata) ? KerasVersionIn(zip.Read(metadata)) : "";
  sender.SendHeader(Archive::Format::kKeras, version, zip.Read(folder + kConfigMember));
  SendKerasWeights(zip.Read(folder + kWeightsMember), sender);
  SendVocabularies(zip, folder, sender);
}

}  // namespace tensord::core
