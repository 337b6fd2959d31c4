#include "core/models/vocabulary.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/python_values.h"
#include "core/ops/source.h"
#include "core/tensor/strings.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerToken = 128;  // Its string, in a vector that grows, and its place in a set.
constexpr int64_t kMostUnknownIndices = int64_t{1} << 30;

// A list, also if Keras has wrapped it as an array.
const Json& ListIn(const Json& option) {
  return IsArray(option) ? MemberOf(MemberOf(option, "config"), "value") : option;
}

Tensor TensorOfTokens(const std::vector<std::string>& tokens, DType dtype, const Resources& resources) {
  if (IsString(dtype)) return PackStrings(tokens, {std::ssize(tokens)}, resources.memory, resources.cancellation);
  Tensor numbers(resources.memory, dtype, {std::ssize(tokens)});
  std::ranges::transform(tokens, numbers.mutable_elements<int64_t>().begin(), [](const std::string& token) {
    int64_t number = 0;
    const char* end = token.data() + token.size();
    const auto [stop, error] = std::from_chars(token.data(), end, number);
    if (error != std::errc() || stop != end) throw InvalidArgument("the token {} is no int64", Quoted(token));
    return number;
  });
  return numbers;
}

}  // namespace

Vocabulary::Vocabulary(std::string_view class_name, const Config& config)
    : config_(config), dtype_(class_name == "IntegerLookup" ? DType::kInt64 : DType::kString) {
  if (class_name == "TextVectorization") {
    mask_ = "";
    unknown_ = "[UNK]";
    return;
  }
  unknown_count_ = config.Int("num_oov_indices");
  if (unknown_count_ < 0 || unknown_count_ > kMostUnknownIndices) {
    throw InvalidArgument("'num_oov_indices' is {}, but must be from 0 to {}", unknown_count_, kMostUnknownIndices);
  }
  if (config.Has("mask_token")) mask_ = ReadToken(config["mask_token"]);
  if (config.Has("oov_token")) unknown_ = ReadToken(config["oov_token"]);
}

bool Vocabulary::is_given() const { return ListIn(config_["vocabulary"]).is_array() || config_.Has(kVocabularyText); }

std::string Vocabulary::ReadToken(const Json& token) const {
  const Json& plain = token.is_object() ? MemberOf(MemberOf(token, "config"), "value") : token;
  if (IsString(dtype_) ? !plain.is_string() : !plain.is_number_integer()) {
    throw InvalidArgument("the token {} must be {}", Excerpt(token), IsString(dtype_) ? "a string" : "an integer");
  }
  return plain.is_string() ? plain.get<std::string>() : ToText(plain);
}

std::vector<std::string> Vocabulary::SpecialTokens() const {
  std::vector<std::string> tokens(first_known(), unknown_.value_or("None"));
  if (first_unknown() > 0) tokens.front() = mask_.value_or("");
  return tokens;
}

Vocabulary::Tokens Vocabulary::ReadTokens(const Resources& resources) const {
  Tokens tokens{Charge(resources.memory)};
  std::vector<std::string>& known = tokens.known;
  const auto add = [&](std::string token) {
    resources.cancellation.CheckAtTimes(known.size());
    tokens.charge.Grow(kBytesPerToken + std::ssize(token));
    known.push_back(std::move(token));
  };
  if (config_.Has(kVocabularyText)) {
    const std::string_view text = config_.Text(kVocabularyText);
    for (size_t start = 0; start <= text.size();) {
      const size_t end = std::min(text.find('\n', start), text.size());
      add(std::string(text.substr(start, end - start)));
      start = end + 1;
    }
  } else if (is_given()) {
    for (const Json& token : ListIn(config_["vocabulary"])) add(ReadToken(token));
  }

  // A vocabulary may begin with the special tokens, or leave them out.
  if (first_known() <= std::ssize(known) || config_.Flag("invert")) {
    tokens.charge.Grow(2 * first_known() * (kBytesPerToken + std::ssize(unknown_.value_or(""))));
    const std::vector<std::string> special = SpecialTokens();
    tokens.listed_special_ones = std::ranges::mismatch(special, known).in1 == special.end();
    if (tokens.listed_special_ones) known.erase(known.begin(), known.begin() + first_known());
  }
  return tokens;
}

void Vocabulary::CheckTokens(const Tokens& tokens, const Cancellation& cancellation) const {
  std::unordered_set<std::string_view> seen(tokens.known.size());
  for (const std::string& token : tokens.known) {
    cancellation.CheckAtTimes(seen.size());
    if (token == mask_) throw InvalidArgument("the vocabulary has the mask token {}; remove it", Quoted(token));
    if (!seen.insert(token).second) throw InvalidArgument("the vocabulary has {} twice; remove one", Quoted(token));
  }
  const int64_t size = first_known() + std::ssize(tokens.known);
  if (config_.Has("max_tokens") && size > config_.Int("max_tokens")) {
    throw InvalidArgument("the vocabulary has {} tokens with the special ones, but 'max_tokens' is {}; raise that",
                          size, config_.Int("max_tokens"));
  }
}

int64_t Vocabulary::Depth(int64_t known) const {
  if (config_.Flag("pad_to_max_tokens")) return config_.Int("max_tokens");
  // A model is built before its file's vocabularies are read.
  return !is_given() && config_.Has("vocabulary_size") ? config_.Int("vocabulary_size") : first_known() + known;
}

// Special tokens that are not listed get the mean weight, and padding gets none.
Tensor Vocabulary::WeightsOf(const Tokens& tokens, MemoryBudget& memory) const {
  if (config_.Text("output_mode") != "tf_idf") return {memory, DType::kFloat64, {0}};
  const int64_t depth = Depth(std::ssize(tokens.known));
  CheckSizes({depth});
  Tensor tensor(memory, DType::kFloat64, {depth});
  const std::span<double> weights = tensor.mutable_elements<double>();
  std::ranges::fill(weights, 0);
  if (!is_given()) return tensor;

  const Json& given = ListIn(config_["idf_weights"]);
  const int64_t unlisted = tokens.listed_special_ones ? 0 : first_known();
  const int64_t needed = first_known() + std::ssize(tokens.known) - unlisted;
  const bool fits = needed > 0 && (std::ssize(given) == needed || std::ssize(given) == depth - unlisted);
  if (!given.is_array() || !fits || !std::ranges::all_of(given, &Json::is_number)) {
    throw InvalidArgument("tf_idf needs 'idf_weights', a list of {} numbers for the tokens of the vocabulary", needed);
  }
  const std::span<double> listed = weights.subspan(unlisted, given.size());
  std::ranges::transform(given, listed.begin(), [](const Json& weight) { return weight.get<double>(); });
  std::ranges::fill(weights.first(unlisted), std::reduce(listed.begin(), listed.end()) / static_cast<double>(needed));
  return tensor;
}

Tensor Vocabulary::Weights(const Resources& resources) const {
  const Tokens tokens = ReadTokens(resources);
  CheckTokens(tokens, resources.cancellation);
  return WeightsOf(tokens, resources.memory);
}

std::vector<Symbol> Vocabulary::MakeConstants(const Resources& resources) const {
  Tokens tokens = ReadTokens(resources);
  CheckTokens(tokens, resources.cancellation);
  Tensor weights = WeightsOf(tokens, resources.memory);
  std::vector<std::string>& table = tokens.known;
  if (config_.Flag("invert")) {
    if (!unknown_) throw InvalidArgument("'invert' needs an 'oov_token'");
    const std::vector<std::string> special = SpecialTokens();
    table.insert(table.begin(), special.begin(), special.end());
    table.push_back(*unknown_);
  } else if (mask_) {
    table.push_back(*mask_);
  }
  return {MakeConstant(resources.memory, TensorOfTokens(table, dtype_, resources)),
          MakeConstant(resources.memory, std::move(weights))};
}

}  // namespace tensord::core
