#include "client/src/files/npy_header.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "client/src/base/refuse.h"

namespace tensord::internal {
namespace {

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr auto kTypeCodes = std::to_array<TypeCode>({
    {"b1", DType::kBool},
    {"i1", DType::kInt8},
    {"i2", DType::kInt16},
    {"i4", DType::kInt32},
    {"i8", DType::kInt64},
    {"u1", DType::kUInt8},
    {"u2", DType::kUInt16},
    {"u4", DType::kUInt32},
    {"u8", DType::kUInt64},
    {"f2", DType::kFloat16},
    {"f4", DType::kFloat32},
    {"f8", DType::kFloat64},
});

// Leaves the shape and the orders open.
NpyHeader TypeOfDescr(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const TypeCode& known : kTypeCodes) {
    if (known.code == code) return {.dtype = known.dtype};
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    std::uint32_t width = 0;
    const char* last = code.data() + code.size();
    if (std::from_chars(code.data() + 1, last, width).ptr == last && width > 0) {
      return {.dtype = DType::kString, .string_width = width, .is_unicode = code.starts_with('U')};
    }
  }
  if (code == "O") Refuse("it holds pickled Python objects; save strings as array.astype(str)");
  Refuse("its elements are of NumPy type '{}'; save bools, strings, or integers or floats of up to 64 bits", descr);
}

// Reads the few Python literals that a header holds.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  // Calls `item` for each item between the brackets.
  template <class Item>
  void Sequence(std::string_view open, std::string_view close, const Item& item) {
    Expect(open);
    while (!Take(close)) {
      item();
      if (Take(",")) continue;
      Expect(close);
      return;
    }
  }

  void Expect(std::string_view token) {
    if (!Take(token)) Damaged(fmt::format("'{}'", token));
  }

  std::string_view String() {
    for (const std::string_view quote : {"'", "\""}) {
      if (!Take(quote)) continue;
      const std::string_view text = rest_.substr(0, rest_.find(quote));
      rest_.remove_prefix(text.size());
      Expect(quote);
      return text;
    }
    Damaged("a string");
  }

  bool Bool() {
    if (Take("True")) return true;
    if (Take("False")) return false;
    Damaged("True or False");
  }

  std::int64_t Size() {
    SkipSpace();
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    if (error != std::errc() || size < 0) Damaged("a size");
    rest_.remove_prefix(end - rest_.data());
    Take("L");  // Python 2 marked its long integers.
    return size;
  }

 private:
  void SkipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  [[noreturn]] static void Damaged(std::string_view expected) {
    Refuse("its header is damaged where {} should be; save it again", expected);
  }

  std::string_view rest_;
};

}  // namespace

std::size_t NpyHeader::unit_size() const {
  if (dtype != DType::kString) return ItemSize(dtype);
  return is_unicode ? sizeof(char32_t) : 1;
}

NpyHeader ParseNpyHeader(std::string_view text) {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  Scanner scanner(text);
  scanner.Sequence("{", "}", [&] {
    const std::string_view key = scanner.String();
    scanner.Expect(":");
    if (key == "descr") {
      if (scanner.Take("[")) Refuse("it holds records; save each field as a plain array");
      descr = scanner.String();
    } else if (key == "fortran_order") {
      fortran_order = scanner.Bool();
    } else if (key == "shape") {
      scanner.Sequence("(", ")", [&, &sizes = shape.emplace()] { sizes.push_back(scanner.Size()); });
    } else {
      Refuse("its header has the unknown key '{}'; save it again", key);
    }
  });
  if (!descr || !fortran_order || !shape) Refuse("its header lacks 'descr', 'fortran_order' or 'shape'; save it again");
  NpyHeader header = TypeOfDescr(*descr);
  header.shape = std::move(*shape);
  header.big_endian = descr->starts_with('>');
  header.fortran_order = *fortran_order;
  return header;
}

std::string FormatNpyHeader(const NpyHeader& header) {
  const std::string code = header.dtype == DType::kString
                               ? fmt::format("{}{}", header.is_unicode ? 'U' : 'S', header.string_width)
                               : std::string(std::ranges::find(kTypeCodes, header.dtype, &TypeCode::dtype)->code);
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}", header.unit_size() == 1 ? '|' : '<',
                     code, ToString(header.shape));
}

}  // namespace tensord::internal
