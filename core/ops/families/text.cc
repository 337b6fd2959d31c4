#include <algorithm>
#include <optional>
#include <vector>

#include "core/graph/strings.h"
#include "core/ops/families/string_forms.h"
#include "core/ops/op_table.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

Value LookUpKeys(const Arg& x, const Arg& vocabulary, bool required) {
  const Value keys = ReadWithStrings(x);
  const Value known = ReadWithStrings(vocabulary);
  // A loop overwrites the numbers that it hands to its body.
  const auto* symbol = vocabulary.argument().get<Symbol>();
  const bool is_stored = symbol != nullptr && (symbol->source->kind == Source::Kind::kVariable ||
                                               symbol->source->kind == Source::Kind::kConstant);
  return IndexIn(keys, known, {.required = required, .lasting = is_stored || IsString(known.dtype())});
}

Value HashKeys(const Arg& x, int64_t num_bins, const std::optional<Ints>& salt) {
  Ints words = salt.value_or(Ints());
  if (words.size() == 1) words = {words[0], words[0]};
  return HashBucket(ReadWithStrings(x), num_bins, words);
}

Value CrossKeys(const Arg& xs, int64_t num_bins) {
  if (!xs.is_list()) xs.Refuse("a list of tensors");
  std::vector<Value> keys;
  for (const Arg& x : xs.children()) keys.push_back(ReadWithStrings(x));
  return HashCrossing(keys, num_bins);
}

// One number stands for all the widths up to it, as in Keras.
Tokenization ReadTokenization(const Arg& split, const Arg& ngrams) {
  constexpr int64_t kTooManyWidths = 1024;
  Tokenization tokenization{Splitting::kNone, {1}};
  if (!split.is_none()) {
    const bool by_character = split.OneOf({"whitespace", "character"}) == "character";
    tokenization.splitting = by_character ? Splitting::kCharacter : Splitting::kWhitespace;
  }
  if (ngrams.is_list()) {
    tokenization.widths = ngrams.As<Ints>();
  } else if (!ngrams.is_none()) {
    tokenization.widths = AxisRange(1, std::clamp<int64_t>(ngrams.As<int64_t>(), 0, kTooManyWidths) + 1);
  }
  return tokenization;
}

}  // namespace

void DefineTextOps(OpTable& table) {
  table.Family(kTextFamily);
  table.Define("index_in(x, vocabulary, required=False)",
               "The place of each string or integer in a vector. A missing one gives -1, or fails if required.",
               LookUpKeys);
  table.Define("hash_bucket(x, num_bins, salt=None)",
               "TensorFlow's hash of each string or integer, below num_bins: FarmHash, or with a salt SipHash.",
               HashKeys);
  table.Define("hash_crossing(xs, num_bins)",
               "TensorFlow's hash of the strings or integers at each place of several tensors.", CrossKeys);
  table.Define("standardize_text(x, lower=True, strip_punctuation=True)",
               "Lowers the capitals of ASCII, and removes its punctuation.",
               [](const Arg& x, bool lower, bool strip_punctuation) {
                 return StandardizeText(ReadWithStrings(x), lower, strip_punctuation);
               });
  table.Define("tokenize(x, split='whitespace', ngrams=None, length=None)",
               "The words, or with 'character' the characters, of each string along a new axis, padded with ''. "
               "For split=None the last axis has the words.",
               [](const Arg& x, const Arg& split, const Arg& ngrams, std::optional<Dim> length) {
                 return Tokenize(ReadWithStrings(x), ReadTokenization(split, ngrams), length);
               });
  table.Define("count_tokens(x, vocabulary, split='whitespace', ngrams=None)",
               "How many of each string's tokens are unknown, and then how many are each one of the vocabulary.",
               [](const Arg& x, const Arg& vocabulary, const Arg& split, const Arg& ngrams) {
                 const Value texts = ReadWithStrings(x);
                 return CountTokens(texts, ReadTokenization(split, ngrams), ReadWithStrings(vocabulary));
               });
}

}  // namespace tensord::core
