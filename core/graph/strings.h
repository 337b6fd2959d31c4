#pragma once

#include <optional>
#include <span>

#include "core/graph/graph.h"
#include "core/kernels/tokenizer.h"

// The only primitives that read or make strings, but for reshapes. Each is a kernel, so no string gets into a block
// program. Where they take *keys*, those are strings or integers.
namespace tensord::core {

// The place of each element of `x` in row-major order, as int64 of its shape.
Value PlacesIn(Value x);
// The strings at `places` in all of `pools`, flattened and laid end to end. A negative place counts from the end.
Value GatherStrings(std::span<const Value> pools, Value places);
// They broadcast.
Value StringsEqual(Value a, Value b);

struct LookupOptions {
  bool required = false;  // A key that is missing fails the evaluation.
  bool lasting = false;   // The vocabulary's elements are never overwritten, so its table can be kept.
};
// The first place of each key in a vector, or -1.
Value IndexIn(Value keys, Value vocabulary, LookupOptions options);

// TensorFlow's hashes of keys, below `bins`. `salt` is empty, or the two words of SipHash's key.
Value HashBucket(Value keys, int64_t bins, const Ints& salt);
// The same for the keys at each place of several tensors of one shape.
Value HashCrossing(std::span<const Value> keys, int64_t bins);

// For ASCII alone, as in TensorFlow.
Value StandardizeText(Value texts, bool lower, bool strip_punctuation);

struct Tokenization {
  Splitting splitting;
  Ints widths;  // As Tokenizer takes them.
};
// The tokens of each text along a last axis, cut off or filled up with empty strings. Without a `length`, that is the
// most that any has.
Value Tokenize(Value texts, const Tokenization& tokenization, std::optional<Dim> length);
// How often each text has a token that is not in the vocabulary, and then each that is, as int64. Empty ones do not
// count.
Value CountTokens(Value texts, const Tokenization& tokenization, Value vocabulary);

}  // namespace tensord::core
