#include "client/tensorctl/formats/reader.h"

#include <iconv.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>

#include "client/src/base/file.h"
#include "client/src/base/refuse.h"
#include "client/src/files/npy_format.h"
#include "client/tensorctl/formats/csv.h"
#include "client/tensorctl/formats/file_options.h"
#include "client/tensorctl/formats/format.h"
#include "client/tensorctl/formats/json.h"
#include "client/tensorctl/formats/npz.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr std::size_t kHeadSize = 256;
constexpr std::size_t kMostBytesOfCharacter = 4;
constexpr std::string_view kByteOrderMark = "\ufeff";

bool Exists(std::string_view path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

// What comes before the options. A path may have colons of its own, so the longest that exists is taken.
std::string_view PathIn(std::string_view file) {
  std::string_view path = file;
  while (!Exists(path) && path.find(':') != std::string_view::npos) path = path.substr(0, path.rfind(':'));
  return Exists(path) || path == "-" ? path : file.substr(0, file.find(':', file.rfind('/') + 1));
}

bool IsUtf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

std::string ToUtf8(std::string bytes, const std::string& encoding) {
  std::string text(bytes.size() * kMostBytesOfCharacter, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    Refuse("this system cannot read {}; save it as UTF-8", encoding);
  }
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv(converter, nullptr, nullptr, &out, &out_left);  // A last letter may have been waiting for an accent.
  iconv_close(converter);
  if (in_left > 0) Refuse("it is not valid {}; save it as UTF-8", encoding);
  text.resize(text.size() - out_left);
  return text;
}

std::vector<Array> ReadText(std::string bytes, std::optional<Format> format, const FileOptions& options,
                            Destinations destinations, ColumnPairing& pairing) {
  if (const std::string encoding = options.encoding.value_or(std::string(IsUtf16(bytes) ? "UTF-16" : kRawBytes));
      encoding != kRawBytes) {
    bytes = ToUtf8(std::move(bytes), encoding);
  }
  const std::string_view text =
      std::string_view(bytes).substr(bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) Refuse("it is empty");
  Destination& destination = destinations.inputs.front();
  if (options.dtype) destination.dtype = options.dtype;
  if (options.shape) destination.shape = options.shape;
  // No table of numbers starts with a bracket and ends with one.
  const bool bracketed =
      (text[start] == '[' || text[start] == '{') &&
      (!format || (!destination.takes_strings() && text.find_last_of("]}") == text.find_last_not_of(" \t\r\n")));
  if (options.concern_tables() || (format != Format::kJson && !bracketed)) {
    return ReadCsv(text, format == Format::kTxt, options, std::move(destinations), pairing);
  }
  return {ReadJson(text, options, destination)};
}

// The first bytes tell a binary format, whatever the file is called.
std::vector<Array> ReadAny(internal::FileReader& file, std::optional<Format> format, const FileOptions& options,
                           const std::function<Destinations()>& destinations, ColumnPairing& pairing) {
  std::string head = file.Read(kHeadSize);
  const bool is_zip = head.starts_with("PK\3\4") || head.starts_with("PK\5\6");
  if (!is_zip && !head.starts_with(internal::kNpyMagic) && format != Format::kNpy && format != Format::kNpz) {
    if (head.find('\0') != std::string_view::npos && !IsUtf16(head) && !options.encoding) {
      Refuse(
          "it is not a .npy or .npz file, and not text in UTF-8 or in UTF-16 with a byte-order mark; for other "
          "text, add :encoding=NAME to the file's name");
    }
    return ReadText(head + file.Read(std::string_view::npos), format, options, destinations(), pairing);
  }
  if (options.concern_tables() || options.missing || options.encoding) {
    Refuse("of the options, only dtype and shape are for NumPy's files");
  }
  if (is_zip || (format == Format::kNpz && !head.starts_with(internal::kNpyMagic))) {
    return {ReadNpz(head + file.Read(std::string_view::npos), options)};
  }
  if (options.member) Refuse("it holds one array, and no member '{}'", *options.member);
  return {internal::ReadNpy([&](std::size_t count) {
    const std::size_t from_head = std::min(count, head.size());
    std::string bytes = file.Read(count - from_head);
    bytes.insert(0, head, 0, from_head);
    head.erase(0, from_head);
    return bytes;
  })};
}

Array Cast(const Array& array, DType dtype) {
  const Array stored(array.dtype(), {array.size()}, std::string(array.bytes()));
  const Array cast = VisitDType(dtype, [&]<class T>(T) { return Array(stored.shape(), stored.ToVector<T>()); });
  if (array.sparse()) return Array::Sparse(array.shape(), array.indices(), cast);
  return {dtype, array.shape(), std::string(cast.bytes())};
}

Array Reshape(const Array& array, const Shape& wanted) {
  if (array.sparse()) Refuse("a sparse value cannot be given another shape here; use reshape in the expression");
  Shape shape = wanted;
  if (const auto unknown = std::ranges::find(shape, kUnknownSize); unknown != shape.end()) {
    *unknown = 1;
    *unknown = array.size() / std::max<std::int64_t>(static_cast<std::int64_t>(ElementCount(shape)), 1);
  }
  if (ElementCount(shape) != ElementCount(array.shape())) {
    Refuse("its shape {} cannot be made {}", ToString(array.shape()), ToString(wanted));
  }
  return {array.dtype(), shape, std::string(array.bytes())};
}

}  // namespace

Array ReadValue(std::string_view file, const std::function<Destination()>& destination) {
  ColumnPairing alone;
  return ReadValue(file, destination, alone);
}

Array ReadValue(std::string_view file, const std::function<Destination()>& destination, ColumnPairing& pairing) {
  return ReadValues(file, [&] { return Destinations{.inputs = {destination()}}; }, pairing).front();
}

std::vector<Array> ReadValues(std::string_view file, const std::function<Destinations()>& destinations,
                              ColumnPairing& pairing) {
  const std::string_view path = PathIn(file);
  internal::FileReader reader(path == "-" ? "/dev/stdin" : path);
  try {
    const FileOptions options = ParseFileOptions(file.substr(path.size()));
    std::vector<Array> values = ReadAny(reader, FormatOfPath(path), options, destinations, pairing);
    Array& value = values.front();
    if (options.dtype && options.dtype != value.dtype()) value = Cast(value, *options.dtype);
    if (options.shape && options.shape != value.shape()) value = Reshape(value, *options.shape);
    return values;
  } catch (const InvalidArgumentError& error) {
    Refuse("cannot read {}: {}", path == "-" ? "standard input" : path, error.what());
  }
}

// A plain name stays an expression, even if a file has it too.
bool LooksLikeFile(std::string_view word) {
  const std::string_view path = PathIn(word);
  return path == "-" || path.starts_with('/') || FormatOfPath(path) ||
         (path.find_first_of("./") != std::string_view::npos && Exists(path));
}

}  // namespace tensord::ctl
