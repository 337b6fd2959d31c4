#include "core/kernels/tokenizer.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace tensord::core {
namespace {

// Takes a character off the front of `text`, or else as many bytes as could have begun one.
std::string_view TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const bool can_lead = lead < 0x80 || (lead >= 0xc2 && lead <= 0xf4);
  const size_t size = can_lead ? std::max(std::countl_one(lead), 1) : 0;
  // These exclude overlong forms, surrogates, and what is beyond Unicode.
  int least = lead == 0xe0 ? 0xa0 : 0x80;
  int most = lead == 0xed ? 0x9f : 0xbf;
  if (lead == 0xf0) least = 0x90;
  if (lead == 0xf4) most = 0x8f;

  size_t taken = 1;
  for (; taken < std::min(size, text.size()); ++taken, least = 0x80, most = 0xbf) {
    if (const auto byte = static_cast<uint8_t>(text[taken]); byte < least || byte > most) break;
  }
  const std::string_view character = taken == size ? text.substr(0, size) : "\xef\xbf\xbd";
  text.remove_prefix(taken);
  return character;
}

bool IsBlank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace

Tokenizer::Tokenizer(const Context& context, const Tensor& texts, Splitting splitting, Ints widths)
    : context_(context), texts_(texts), splitting_(splitting), widths_(std::move(widths)), charge_(context.memory) {}

int64_t Tokenizer::Visit(int64_t text, int64_t most, FunctionRef<void(std::string_view)> visit) {
  SplitText(text);
  int64_t count = 0;
  for (const int64_t width : widths_) {
    for (int64_t first = 0; first <= std::ssize(words_) - width && count < most; ++first, ++count) {
      if (width == 1) {
        context_.cancellation.CheckAtTimes(count);
        visit(words_[first]);
        continue;
      }
      context_.cancellation.Check();
      joined_ = words_[first];
      for (const std::string_view word : std::span(words_).subspan(first + 1, width - 1)) {
        joined_.append(1, ' ').append(word);
      }
      visit(joined_);
    }
  }
  return count;
}

void Tokenizer::SplitText(int64_t text) {
  words_.clear();
  if (splitting_ == Splitting::kNone) {
    const int64_t width = texts_.sizes().back();
    for (int64_t i = 0; i < width; ++i) AddWord(texts_.text(text * width + i));
    return;
  }
  for (std::string_view rest = texts_.text(text); !rest.empty();) {
    if (splitting_ == Splitting::kCharacter) {
      AddWord(TakeCharacter(rest));
      continue;
    }
    const size_t length = std::ranges::find_if(rest, IsBlank) - rest.begin();
    if (length > 0) AddWord(rest.substr(0, length));
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
}

void Tokenizer::AddWord(std::string_view word) {
  context_.cancellation.CheckAtTimes(words_.size());
  if (words_.size() == words_.capacity()) {
    const size_t room = 2 * words_.size() + 64;
    charge_.Grow(static_cast<int64_t>(room * sizeof(std::string_view)));
    words_.reserve(room);
  }
  words_.push_back(word);
}

}  // namespace tensord::core
