#include "tests/fuzz/mutator.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <string_view>
#include <tuple>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);

namespace tensord::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr size_t kMostGrowth = 64;
constexpr size_t kHighestFieldNumber = 15;

bool IsWordCharacter(unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; }

bool IsText(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char c) { return std::isprint(c); });
}

// Its names and numbers.
std::vector<std::string_view> Tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (const auto* end = text.begin();;) {
    const auto* start = std::find_if(end, text.end(), IsWordCharacter);
    if (start == text.end()) return tokens;
    end = std::find_if_not(start, text.end(), IsWordCharacter);
    tokens.emplace_back(start, end);
  }
}

std::string Varint(uint64_t value) {
  UnknownFieldSet fields;
  fields.AddVarint(1, value);
  std::string wire;
  std::ignore = fields.SerializeToString(&wire);
  return wire.substr(1);
}

}  // namespace

int64_t Mutator::Integer() {
  if (OneIn(2)) return static_cast<int64_t>(Below(12)) - 3;
  constexpr auto kPowers = std::to_array({4, 5, 7, 8, 9, 10, 12, 15, 16, 20, 24, 31, 32, 40, 53, 61, 62, 63, 63, 63});
  const uint64_t near_power = (uint64_t{1} << kPowers[Below(kPowers.size())]) + Below(3) - 1;
  return static_cast<int64_t>(OneIn(4) ? -near_power : near_power);
}

std::string Mutator::Number() {
  constexpr auto kFloats = std::to_array(
      {"0.5", "-1.5", "-0.0", "1e-320", "1e-30", "1e10", "1e19", "-1e19", "1e39", "1e308", "1e999", "float('nan')"});
  return OneIn(5) ? kFloats[Below(kFloats.size())] : std::to_string(Integer());
}

void Mutator::MutateBytes(std::string& bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + kMostGrowth);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

void Mutator::MutateText(std::string& text) {
  std::vector<std::string_view> tokens = Tokens(text);
  const auto is_name = [](std::string_view token) { return !std::isdigit(static_cast<unsigned char>(token[0])); };
  const bool wants_number = OneIn(2) && !std::ranges::all_of(tokens, is_name);
  if (wants_number) std::erase_if(tokens, is_name);
  if (tokens.empty() || OneIn(8)) return MutateBytes(text);

  const std::string_view token = tokens[Below(tokens.size())];
  const size_t start = token.data() - text.data();
  if (OneIn(6)) {
    text.insert(start + token.size(), ", " + (wants_number ? Number() : Word()));
  } else {
    text.replace(start, token.size(), wants_number || OneIn(8) ? Number() : Word());
  }
}

void Mutator::MutateMessage(std::string& wire) {
  UnknownFieldSet fields;
  if (!fields.ParseFromString(wire) || OneIn(50)) return MutateBytes(wire);

  if (fields.empty() || OneIn(16)) {
    const int number = 1 + static_cast<int>(Below(kHighestFieldNumber));
    OneIn(2) ? fields.AddVarint(number, Integer()) : fields.AddLengthDelimited(number, OneIn(2) ? "" : Word());
  } else if (const auto picked = static_cast<int>(Below(fields.field_count())); OneIn(16)) {
    fields.DeleteSubrange(picked, 1);
  } else if (OneIn(16)) {
    fields.AddField(UnknownField(fields.field(picked)));
  } else {
    MutateField(*fields.mutable_field(picked));
  }
  std::ignore = fields.SerializeToString(&wire);
}

void Mutator::MutateField(UnknownField& field) {
  if (field.type() == UnknownField::TYPE_VARINT) {
    field.set_varint(OneIn(4) ? field.varint() + Below(3) - 1 : Integer());
  } else if (field.type() == UnknownField::TYPE_FIXED64) {
    field.set_fixed64(OneIn(2) ? std::bit_cast<uint64_t>(static_cast<double>(Integer())) : Integer());
  } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
    // The format does not say which of text, a message and packed numbers this is.
    std::string bytes(field.length_delimited());
    if (!bytes.empty() && IsText(bytes)) {
      MutateText(bytes);
    } else if (UnknownFieldSet().ParseFromString(bytes) && !OneIn(8)) {
      MutateMessage(bytes);
    } else if (OneIn(3)) {
      MutateBytes(bytes);
    } else {
      const size_t place = Below(bytes.size() + 1);
      bytes.replace(place, OneIn(4) ? 0 : 1, Varint(Integer()));
    }
    field.set_length_delimited(bytes);
  }
}

}  // namespace tensord::fuzz
