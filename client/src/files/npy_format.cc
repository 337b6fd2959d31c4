// A .npy file is a magic string, a version, the length of the header, the header, and the elements.

#include "client/src/files/npy_format.h"

#include <algorithm>

#include "client/src/base/refuse.h"
#include "client/src/files/npy_header.h"
#include "client/src/files/npy_strings.h"
#include "client/src/values/byte_size.h"

namespace tensord::internal {
namespace {

constexpr std::size_t kDataAlignment = 64;

std::string ReadPart(const ByteSource& read, std::size_t size, std::string_view part) {
  std::string bytes = read(size);
  if (bytes.size() < size) {
    Refuse("it is cut short, with {} of the {} bytes of its {}; copy or save it again", bytes.size(), size, part);
  }
  return bytes;
}

NpyHeader ReadHeader(const ByteSource& read) {
  const std::string magic = read(kNpyMagic.size());
  if (magic.starts_with("PK")) Refuse("it is a zip archive, such as a .npz file; unzip it and use a .npy file from it");
  if (magic != kNpyMagic) Refuse("it is not a .npy file; write one with numpy.save");
  const int version = static_cast<unsigned char>(ReadPart(read, 2, "version").front());
  if (version < 1 || version > 3) Refuse("it has format version {}, and only 1, 2 and 3 are known", version);
  const std::string length_bytes = ReadPart(read, version == 1 ? 2 : 4, "header's length");
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return ParseNpyHeader(ReadPart(read, length, "header"));
}

void SwapByteOrder(std::string& bytes, std::size_t item_size) {
  for (std::size_t start = 0; start < bytes.size(); start += item_size) {
    std::ranges::reverse(std::span(bytes).subspan(start, item_size));
  }
}

std::string ToRowMajor(std::string_view column_major, const Shape& shape, std::size_t item_size) {
  std::string row_major(column_major.size(), '\0');
  for (std::size_t from = 0; from < column_major.size() / item_size; ++from) {
    // The same coordinates, taken off one position from the first axis on and put onto the other.
    std::size_t rest = from;
    std::size_t to = 0;
    for (const std::int64_t size : shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    column_major.copy(&row_major[to * item_size], item_size, from * item_size);
  }
  return row_major;
}

}  // namespace

Array ReadNpy(const ByteSource& read) {
  const NpyHeader header = ReadHeader(read);
  std::size_t size = 0;
  if (__builtin_mul_overflow(ByteSize(DType::kUInt8, header.shape), header.item_size(), &size)) {
    Refuse("shape {} has too many elements", ToString(header.shape));
  }
  std::string bytes = ReadPart(read, size, "elements");
  if (!read(1).empty()) {
    Refuse("it goes on after the elements of shape {}; save one array in each file", ToString(header.shape));
  }
  if (header.big_endian) SwapByteOrder(bytes, header.unit_size());
  if (header.fortran_order) bytes = ToRowMajor(bytes, header.shape, header.item_size());
  if (header.dtype == DType::kString) return FromPaddedStrings(header, bytes);
  return {header.dtype, header.shape, std::move(bytes)};
}

void WriteNpy(const Array& array, const ByteSink& put) {
  if (array.dtype() == DType::kBFloat16) return WriteNpy(Array(array.shape(), array.ToVector<float>()), put);
  constexpr std::size_t kHeaderStart = kNpyMagic.size() + 4;
  const bool has_strings = array.dtype() == DType::kString;
  const NpyHeader layout = has_strings ? HeaderForStrings(array) : NpyHeader{array.dtype(), array.shape()};
  std::string header = FormatNpyHeader(layout);
  header.append(kDataAlignment - 1 - (kHeaderStart + header.size()) % kDataAlignment, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  put(std::string(kNpyMagic) + version_and_length + header);
  if (has_strings) return PutPaddedStrings(layout, array, put);
  put(array.bytes());
}

}  // namespace tensord::internal
