#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/resources.h"
#include "core/models/config.h"
#include "core/ops/argument.h"
#include "core/tensor/tensor.h"

// The vocabularies of StringLookup, IntegerLookup and TextVectorization. They are a part of a layer's config.
namespace tensord::core {

// Our option for one that Keras keeps beside the config: the text of its vocabulary.txt, which takes a small part of
// the memory that a list would.
inline constexpr const char* kVocabularyText = "vocabulary_text";

inline bool HasVocabulary(std::string_view class_name) {
  return class_name == "StringLookup" || class_name == "IntegerLookup" || class_name == "TextVectorization";
}

// How such a layer numbers its tokens: first the mask, if it has an index, then the unknown ones, then the known.
// Borrows the config. Its methods throw Error(kInvalidArgument) for what Keras would refuse.
class Vocabulary {
 public:
  Vocabulary(std::string_view class_name, const Config& config);

  DType dtype() const { return dtype_; }
  bool is_given() const;
  bool has_mask() const { return mask_.has_value(); }
  int64_t unknown_count() const { return unknown_count_; }
  int64_t first_unknown() const { return has_mask() && config_.Text("output_mode") == "int" ? 1 : 0; }
  int64_t first_known() const { return first_unknown() + unknown_count_; }

  // Two constants. The first has the known tokens, and then any mask; or with `invert` the token of each index, and
  // then that of all others. The second has the weight of each index for tf_idf, and is otherwise empty.
  std::vector<Symbol> MakeConstants(const Resources& resources) const;
  // The second alone.
  Tensor Weights(const Resources& resources) const;
  // How many indices the outputs have room for, given the number of known tokens.
  int64_t Depth(int64_t known) const;

 private:
  struct Tokens {
    Charge charge;
    std::vector<std::string> known;  // Integers are in decimal.
    bool listed_special_ones = false;
  };

  std::string ReadToken(const Json& token) const;
  Tokens ReadTokens(const Resources& resources) const;
  void CheckTokens(const Tokens& tokens, const Cancellation& cancellation) const;
  Tensor WeightsOf(const Tokens& tokens, MemoryBudget& memory) const;
  std::vector<std::string> SpecialTokens() const;

  const Config& config_;
  DType dtype_;
  int64_t unknown_count_ = 1;
  std::optional<std::string> mask_;
  std::optional<std::string> unknown_;
};

}  // namespace tensord::core
