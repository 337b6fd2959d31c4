#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// What a text is, and how it falls into words.
enum class Splitting : uint8_t {
  kWhitespace,  // One string, with ASCII's white space between words.
  kCharacter,   // One string of UTF-8. What is not valid there becomes U+FFFD.
  kNone,        // A row along the last axis, of one word in each string.
};

// Gives the tokens of texts: for each of `widths` in turn, all runs of so many words, with spaces between. Borrows the
// context and the strings; one thread uses it.
class Tokenizer {
 public:
  Tokenizer(const Context& context, const Tensor& texts, Splitting splitting, Ints widths);

  // Shows `visit` the first `most` tokens of that text, and says how many those were.
  int64_t Visit(int64_t text, int64_t most, FunctionRef<void(std::string_view)> visit);

 private:
  void SplitText(int64_t text);
  void AddWord(std::string_view word);

  const Context& context_;
  const Tensor& texts_;
  Splitting splitting_;
  Ints widths_;
  Charge charge_;
  std::vector<std::string_view> words_;
  std::string joined_;
};

}  // namespace tensord::core
