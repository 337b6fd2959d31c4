#include "core/graph/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/views.h"
#include "core/kernels/context.h"
#include "core/kernels/failures.h"
#include "core/kernels/hashes.h"
#include "core/kernels/indexing.h"
#include "core/kernels/vocabulary_index.h"
#include "core/tensor/strings.h"

namespace tensord::core {
namespace {

// Of one of `count` equal parts of `keys`, in elements of arithmetic.
int64_t CostOfKeys(const Tensor& keys, int64_t count) { return 32 + keys.bytes() / std::max<int64_t>(count, 1); }

// Sets each element of the result to `element(index)`.
template <class T, class Element>
void FillFromKeys(const KernelCall& call, const Element& element) {
  const std::span<T> result = call.result().mutable_elements<T>();
  const Tensor& keys = call.inputs[0];
  call.context.ParallelFor(std::ssize(result), CostOfKeys(keys, keys.count()), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) result[i] = element(i);
  });
}

// Strings do not fit the room that a plan sets aside, so they replace the result. `add` packs one of its `parts`.
void PackResult(const KernelCall& call, int64_t parts, FunctionRef<void(int64_t part, StringPacker&)> add) {
  StringPacker packer(call.context.memory, call.context.cancellation);
  call.context.SerialFor(parts, CostOfKeys(call.inputs[0], parts), [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) add(part, packer);
  });
  call.result() = packer.Finish(call.result().sizes());
}

// An integer in decimal.
std::string SpellKey(const Tensor& keys, int64_t index) {
  return IsString(keys.dtype()) ? std::string(keys.text(index)) : keys.at(index).ToString();
}

// Its inputs are the places, and then the pools.
constexpr Primitive kGatherStrings{
    .name = "gather_strings",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const std::span<const Tensor> pools = call.inputs.subspan(1);
          Ints starts{0};
          for (const Tensor& pool : pools) starts.push_back(starts.back() + pool.count());
          PackResult(call, call.result().count(), [&](int64_t i, StringPacker& packer) {
            const int64_t place = WrapIndex(call.inputs[0].elements<int64_t>()[i], starts.back());
            const int64_t pool = std::ranges::upper_bound(starts, place) - starts.begin() - 1;
            packer.Add(pools[pool].text(place - starts[pool]));
          });
        },
};

// Its inputs are two tensors of strings, and then the places to compare in each.
constexpr Primitive kStringsEqual{
    .name = "strings_equal",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const auto side = [&](size_t input, int64_t i) {
            return call.inputs[input].text(call.inputs[input + 2].elements<int64_t>()[i]);
          };
          FillFromKeys<bool>(call, [&](int64_t i) { return side(0, i) == side(1, i); });
        },
};

// Its attributes are the LookupOptions.
constexpr Primitive kIndexIn{
    .name = "index_in",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const Tensor& keys = call.inputs[0];
          const VocabularyIndex index(call.context, call.inputs[1], call.attributes[1] != 0);
          FillFromKeys<int64_t>(call, [&](int64_t i) {
            const int64_t place = index.Find(KeyAt(keys, i));
            if (place >= 0 || call.attributes[0] == 0) return place;
            throw InvalidArgument(
                "{} is not in the vocabulary, and there is no index for unknown values; send a known one",
                Quoted(SpellKey(keys, i)));
          });
        },
};

// Its attributes are the bins, and then any salt.
constexpr Primitive kHashBucket{
    .name = "hash_bucket",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const Tensor& keys = call.inputs[0];
          const std::vector<uint64_t> words(call.attributes.begin(), call.attributes.end());
          call.context.ParallelFor(keys.count(), CostOfKeys(keys, keys.count()), [&](int64_t begin, int64_t end) {
            std::optional<SipHasher> salted;
            if (words.size() > 1) salted.emplace(std::array{words[1], words[2]});
            const auto hash = [&](std::string_view text) { return salted ? (*salted)(text) : FarmFingerprint(text); };
            for (int64_t i = begin; i < end; ++i) {
              call.result().mutable_elements<uint64_t>()[i] =
                  (IsString(keys.dtype()) ? hash(keys.text(i)) : hash(SpellKey(keys, i))) % words[0];
            }
          });
        },
};

constexpr Primitive kHashCrossing{
    .name = "hash_crossing",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          FillFromKeys<uint64_t>(call, [&](int64_t i) {
            uint64_t hash = 0xdecafcaffe;  // The default key of tf.sparse.cross_hashed.
            for (const Tensor& keys : call.inputs) {
              hash = JoinFingerprints(
                  hash, IsString(keys.dtype()) ? FarmFingerprint(keys.text(i)) : keys.elements<uint64_t>()[i]);
            }
            return hash % call.attributes[0];
          });
        },
};

bool IsCapital(char c) { return c >= 'A' && c <= 'Z'; }

bool IsPunctuation(char c) {
  return c > ' ' && c <= '~' && !IsCapital(c) && (c < 'a' || c > 'z') && (c < '0' || c > '9');
}

// Its attributes say whether it lowers, and whether it strips.
constexpr Primitive kStandardizeText{
    .name = "standardize_text",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const Charge scratch(call.context.memory, call.inputs[0].bytes());
          std::string text;
          PackResult(call, call.result().count(), [&](int64_t i, StringPacker& packer) {
            text = call.inputs[0].text(i);
            if (call.attributes[0] != 0) {
              for (char& c : text) c = IsCapital(c) ? static_cast<char>(c - 'A' + 'a') : c;
            }
            if (call.attributes[1] != 0) std::erase_if(text, IsPunctuation);
            packer.Add(text);
          });
        },
};

// The attributes of the next three are the splitting, and then the widths.
Tokenizer TokenizerOf(const KernelCall& call) {
  return {call.context, call.inputs[0], static_cast<Splitting>(call.attributes[0]),
          Ints(call.attributes.begin() + 1, call.attributes.end())};
}

// Calls `work` for each of `count` texts, on several threads.
void ForEachText(const KernelCall& call, int64_t count, FunctionRef<void(Tokenizer&, int64_t text)> work) {
  call.context.ParallelFor(count, 4 * CostOfKeys(call.inputs[0], count), [&](int64_t begin, int64_t end) {
    Tokenizer tokenizer = TokenizerOf(call);
    for (int64_t text = begin; text < end; ++text) work(tokenizer, text);
  });
}

constexpr Primitive kTokenLengths{
    .name = "token_lengths",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          ForEachText(call, call.result().count(), [&](Tokenizer& tokenizer, int64_t text) {
            call.result().mutable_elements<int64_t>()[text] = tokenizer.Visit(text, INT64_MAX, [](std::string_view) {});
          });
        },
};

constexpr Primitive kTokenize{
    .name = "tokenize",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const int64_t length = call.result().sizes().back();
          Tokenizer tokenizer = TokenizerOf(call);
          PackResult(call, call.result().count() / length, [&](int64_t text, StringPacker& packer) {
            int64_t count = tokenizer.Visit(text, length, [&](std::string_view token) { packer.Add(token); });
            for (; count < length; ++count) packer.Add("");
          });
        },
};

constexpr Primitive kCountTokens{
    .name = "count_tokens",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const VocabularyIndex index(call.context, call.inputs[1], /*lasting=*/true);
          const int64_t bins = call.result().sizes().back();
          FillWithZeros(call.context, call.result());
          ForEachText(call, call.result().count() / bins, [&](Tokenizer& tokenizer, int64_t text) {
            const std::span<int64_t> counts = call.result().mutable_elements<int64_t>().subspan(text * bins, bins);
            tokenizer.Visit(text, INT64_MAX, [&](std::string_view token) {
              if (!token.empty()) ++counts[index.Find(token) + 1];
            });
          });
        },
};

void ExpectStrings(Value x) {
  if (!IsString(x.dtype())) throw InvalidArgument("expected strings, but got a tensor of {}", x.dtype());
}

Value AsKeys(Value x) {
  if (IsString(x.dtype())) return x;
  if (IsInteger(x.dtype())) return Cast(x, DType::kInt64);
  throw InvalidArgument("expected strings or integers, but got a tensor of {}; cast it to int64", x.dtype());
}

void CheckVocabulary(Value vocabulary, DType dtype) {
  if (vocabulary.rank() == 1 && vocabulary.dtype() == dtype) return;
  throw InvalidArgument("the vocabulary must be a vector of {}, but is {} {}", dtype, vocabulary.dtype(),
                        vocabulary.shape());
}

void CheckBinCount(int64_t bins) {
  if (bins < 1) throw InvalidArgument("num_bins must be 1 or more, but is {}", bins);
}

// Checks both, and gives the shape that has one element for each text.
Shape ShapeOfTexts(Value texts, const Tokenization& tokenization) {
  constexpr size_t kMostWidths = 256;
  ExpectStrings(texts);
  const Ints& widths = tokenization.widths;
  if (widths.empty() || widths.size() > kMostWidths || std::ranges::min(widths) < 1) {
    throw InvalidArgument("ngrams must be 1 to {} widths of 1 or more", kMostWidths);
  }
  if (tokenization.splitting != Splitting::kNone) return texts.shape();
  if (texts.rank() == 0) throw InvalidArgument("with no split the words lie along the last axis, but x is a scalar");
  return SubShape(texts.shape(), 0, texts.rank() - 1);
}

Ints AttributesOf(const Tokenization& tokenization) {
  Ints attributes{static_cast<int64_t>(tokenization.splitting)};
  attributes.insert(attributes.end(), tokenization.widths.begin(), tokenization.widths.end());
  return attributes;
}

Dim MostTokens(Value texts, const Tokenization& tokenization, const Shape& shape) {
  if (tokenization.splitting == Splitting::kNone) {
    Dim count = 0;
    for (const int64_t width : tokenization.widths) count = count + Max(texts.size(-1) - (width - 1), 0);
    return count;
  }
  if (texts.count() == 0) return 0;
  const Value lengths = texts.graph().Add(kTokenLengths, {texts}, DType::kInt64, shape, AttributesOf(tokenization));
  return texts.graph().ResolveDim(Reduce(ScalarOp::kMaximum, Flatten(lengths), {0}));
}

}  // namespace

Value PlacesIn(Value x) { return Reshape(Iota(x.graph(), x.count()), x.shape()); }

Value GatherStrings(std::span<const Value> pools, Value places) {
  std::ranges::for_each(pools, ExpectStrings);
  std::vector<Value> inputs{AsIndices(places)};
  inputs.insert(inputs.end(), pools.begin(), pools.end());
  return places.graph().Add(kGatherStrings, std::move(inputs), DType::kString, places.shape());
}

Value StringsEqual(Value a, Value b) {
  ExpectStrings(a);
  ExpectStrings(b);
  const Shape shape = BroadcastShapes(a.shape(), b.shape());
  return a.graph().Add(kStringsEqual, {a, b, BroadcastTo(PlacesIn(a), shape), BroadcastTo(PlacesIn(b), shape)},
                       DType::kBool, shape);
}

Value IndexIn(Value keys, Value vocabulary, LookupOptions options) {
  keys = AsKeys(keys);
  vocabulary = AsKeys(vocabulary);
  CheckVocabulary(vocabulary, keys.dtype());
  return keys.graph().Add(kIndexIn, {keys, vocabulary}, DType::kInt64, keys.shape(),
                          {options.required ? 1 : 0, options.lasting ? 1 : 0});
}

Value HashBucket(Value keys, int64_t bins, const Ints& salt) {
  CheckBinCount(bins);
  if (!salt.empty() && salt.size() != 2) throw InvalidArgument("salt must be one integer or two");
  Ints attributes{bins};
  attributes.insert(attributes.end(), salt.begin(), salt.end());
  return keys.graph().Add(kHashBucket, {keys.dtype() == DType::kUInt64 ? keys : AsKeys(keys)}, DType::kInt64,
                          keys.shape(), std::move(attributes));
}

Value HashCrossing(std::span<const Value> keys, int64_t bins) {
  CheckBinCount(bins);
  if (keys.size() < 2) throw InvalidArgument("a crossing needs two or more tensors, but got {}", keys.size());
  std::vector<Value> inputs;
  for (const Value column : keys) {
    if (!MayEqual(column.shape(), keys.front().shape())) {
      throw InvalidArgument("shapes {} and {} must be equal to be crossed", keys.front().shape(), column.shape());
    }
    inputs.push_back(AsKeys(column));
  }
  return keys.front().graph().Add(kHashCrossing, std::move(inputs), DType::kInt64, keys.front().shape(), {bins});
}

Value StandardizeText(Value texts, bool lower, bool strip_punctuation) {
  ExpectStrings(texts);
  return texts.graph().Add(kStandardizeText, {texts}, DType::kString, texts.shape(),
                           {lower ? 1 : 0, strip_punctuation ? 1 : 0});
}

Value Tokenize(Value texts, const Tokenization& tokenization, std::optional<Dim> length) {
  Shape shape = ShapeOfTexts(texts, tokenization);
  const Dim tokens = length ? *length : MostTokens(texts, tokenization, shape);
  shape.push_back(tokens);
  return texts.graph().Add(kTokenize, {texts}, DType::kString, std::move(shape), AttributesOf(tokenization));
}

Value CountTokens(Value texts, const Tokenization& tokenization, Value vocabulary) {
  Shape shape = ShapeOfTexts(texts, tokenization);
  CheckVocabulary(vocabulary, DType::kString);
  shape.push_back(vocabulary.size(0) + 1);
  return texts.graph().Add(kCountTokens, {texts, vocabulary}, DType::kInt64, std::move(shape),
                           AttributesOf(tokenization));
}

}  // namespace tensord::core
