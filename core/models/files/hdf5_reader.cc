#include "core/models/files/hdf5_reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/files/hdf5_support.h"

namespace tensord::core {
namespace {

using hdf5::Checked;
using hdf5::Handle;
using Strings = std::vector<std::string>;

InvalidArgument Refusal(std::string_view path, std::string_view fault) {
  return InvalidArgument("{} in the model file {}, which Keras never writes; save the model again with Keras",
                         Quoted(path), fault);
}

// Nothing if there is no such attribute.
std::optional<Strings> ReadStrings(hid_t object, const std::string& name) {
  if (Checked(H5Aexists(object, name.c_str())) == 0) return std::nullopt;
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const size_t count = Checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
  Strings strings;
  if (count == 0) return strings;  // Of whatever type.
  if (H5Tget_class(type) != H5T_STRING) throw Refusal(name, "is an attribute that holds no text");

  const size_t width = H5Tget_size(type);
  if (width == 0 || count > INT32_MAX / width) throw Refusal(name, "is an attribute of an absurd size");
  if (Checked(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> texts(count);
    Checked(H5Aread(attribute, type, static_cast<void*>(texts.data())));
    for (char* text : texts) {
      strings.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
  } else {
    std::string padded(count * width, '\0');
    Checked(H5Aread(attribute, type, padded.data()));
    for (size_t at = 0; at < padded.size(); at += width) strings.emplace_back(&padded[at], strnlen(&padded[at], width));
  }
  return strings;
}

std::string ReadText(hid_t object, const std::string& name) {
  Strings strings = ReadStrings(object, name).value_or(Strings());
  if (strings.size() > 1) throw Refusal(name, "is an attribute with several texts");
  return strings.empty() ? "" : std::move(strings.front());
}

// Keras splits a long list over NAME0, NAME1, ...
std::optional<Strings> ReadList(hid_t group, const std::string& name) {
  std::optional<Strings> list = ReadStrings(group, name);
  if (list) return list;
  for (int index = 0; const auto part = ReadStrings(group, name + std::to_string(index)); ++index) {
    if (!list) list.emplace();
    list->insert(list->end(), part->begin(), part->end());
  }
  return list;
}

// The path of every object. Links of any other kind than hard can lead to other files, so none is ever followed.
Strings ListPaths(hid_t file) {
  Strings paths;
  const auto visit = [](hid_t, const char* path, const H5L_info_t* link, void* found) {
    static_cast<Strings*>(found)->emplace_back(path);
    return link->type == H5L_TYPE_HARD ? H5_ITER_CONT : H5_ITER_STOP;
  };
  if (Checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &paths)) == H5_ITER_STOP) {
    throw Refusal(paths.back(), "is a soft, external or user-defined link");
  }
  return paths;
}

void CheckStorage(hid_t dataset, std::string_view path) {
  const Handle creation(H5Dget_create_plist(dataset));
  if (Checked(H5Pget_layout(creation)) == H5D_VIRTUAL) throw Refusal(path, "is a virtual dataset");
  if (Checked(H5Pget_external_count(creation)) > 0) throw Refusal(path, "has external storage");
  if (Checked(H5Pget_nfilters(creation)) > 0) throw Refusal(path, "is compressed or has another filter");
}

DType DTypeOf(hid_t type, std::string_view path) {
  const H5T_class_t kind = H5Tget_class(type);
  // Keras stores bfloat16 as two opaque bytes, and does not always say so in an attribute.
  if (kind == H5T_OPAQUE && H5Tget_size(type) == 2) return DType::kBFloat16;
  const Handle little_endian(H5Tcopy(type));
  if (kind == H5T_INTEGER || kind == H5T_FLOAT) Checked(H5Tset_order(little_endian, H5T_ORDER_LE));
  for (const DType dtype : kAllDTypes) {
    if (Checked(H5Tequal(little_endian, hdf5::TypeOf(dtype))) > 0) return dtype;
  }
  throw Refusal(path, "has elements of an unusual type");
}

Ints SizesOf(hid_t dataset, std::string_view path) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> sizes(Checked(H5Sget_simple_extent_ndims(space)));
  Checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  const auto is_absurd = [](hsize_t size) { return size > INT64_MAX; };
  if (std::ranges::any_of(sizes, is_absurd)) throw Refusal(path, "has an absurd size");
  return {sizes.begin(), sizes.end()};
}

class Reader {
 public:
  Reader(std::string_view file, ArchiveSender& sender)
      : image_(std::as_bytes(std::span(file))),
        file_({const_cast<std::byte*>(image_.data()), image_.size()}, hdf5::MemoryFile::Mode::kRead),
        sender_(sender) {}

  void SendH5File() {
    const std::string config = ReadText(file_.id(), "model_config");
    // Keras 2's save_weights puts at the root what a whole model has in this group.
    const std::string group = "model_weights";
    const std::optional<Strings> layers = config.empty() ? ReadList(file_.id(), "layer_names") : std::nullopt;
    const bool is_legacy = !config.empty() || layers || Checked(H5Lexists(file_.id(), group.c_str(), H5P_DEFAULT)) > 0;
    const Archive::Format format = is_legacy ? Archive::Format::kH5 : Archive::Format::kKeras;
    std::string version = ReadText(file_.id(), "keras_version");
    if (ReadText(file_.id(), "backend") == "theano") version += kTheanoMark;
    sender_.SendHeader(format, version, config, ReadText(file_.id(), "training_config"));
    if (layers) sender_.SendNames(group, *layers);
    SendObjects(format, layers ? group + '/' : "");
  }

  void SendObjects(Archive::Format format, const std::string& prefix = "") {
    const Handle access(H5Pcreate(H5P_LINK_ACCESS));
    const auto forbid = [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) { return -1; };
    Checked(H5Pset_elink_cb(access, forbid, nullptr));

    for (std::string& path : ListPaths(file_.id())) {
      const Handle object(H5Oopen(file_.id(), path.c_str(), access));
      if (format == Archive::Format::kKeras) std::ranges::replace(path, '\\', '/');  // As Keras 2 wrote on Windows.
      const H5I_type_t kind = H5Iget_type(object);
      if (kind == H5I_DATASET) SendDataset(object, prefix + path);
      if (kind == H5I_GROUP && format == Archive::Format::kH5) SendNames(object, prefix + path);
    }
  }

 private:
  void SendNames(hid_t group, std::string_view path) {
    std::optional<Strings> names = ReadList(group, "layer_names");
    if (!names) names = ReadList(group, "weight_names");
    if (names) sender_.SendNames(path, *names);
  }

  void SendDataset(hid_t dataset, std::string_view path) {
    CheckStorage(dataset, path);
    const Handle type(H5Dget_type(dataset));
    if (H5Tget_class(type) == H5T_STRING) return;  // Such as the vocabulary of a lookup layer.
    const DType dtype = DTypeOf(type, path);
    const Ints sizes = SizesOf(dataset, path);
    CheckSizes(ToShape(sizes));

    const size_t count = ElementCount(sizes);
    if (count > std::min<size_t>(H5Dget_storage_size(dataset), image_.size()) / SizeOf(dtype)) {
      throw Refusal(path, fmt::format("has shape {} but not the data to fill it", ToString(sizes)));
    }
    const size_t bytes = count * SizeOf(dtype);
    const bool is_big_endian = H5Tget_order(type) == H5T_ORDER_BE;

    // What Keras writes lies in one piece, and is sent from where it lies.
    if (const haddr_t offset = H5Dget_offset(dataset); !is_big_endian && offset <= image_.size() - bytes) {
      return sender_.SendDataset(path, dtype, sizes, image_.subspan(offset, bytes));
    }
    std::vector<std::byte> elements(bytes);
    if (bytes > 0) {
      const Handle wanted = is_big_endian ? hdf5::TypeOf(dtype) : Handle(H5Tcopy(type));
      Checked(H5Dread(dataset, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements.data()));
    }
    sender_.SendDataset(path, dtype, sizes, elements);
  }

  std::span<const std::byte> image_;
  hdf5::MemoryFile file_;
  ArchiveSender& sender_;
};

}  // namespace

void SendH5File(std::string_view file, ArchiveSender& sender) { Reader(file, sender).SendH5File(); }

void SendKerasWeights(std::string_view file, ArchiveSender& sender) {
  if (!IsHdf5(file)) throw InvalidArgument("the .keras file is corrupt: its weights are not in HDF5");
  Reader(file, sender).SendObjects(Archive::Format::kKeras);
}

}  // namespace tensord::core
