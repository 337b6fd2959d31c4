#include "core/models/layers/equation.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {

Equation::Equation(std::string_view text) : elided_first(text.starts_with("...")) {
  std::string letters(text);
  std::erase(letters, '.');
  const size_t comma = letters.find(',');
  const size_t arrow = letters.find("->");
  if (arrow == std::string::npos || comma > arrow) {
    throw InvalidArgument("the equation {} must have the form 'ab,bc->ac'", Quoted(text));
  }
  input = letters.substr(0, comma);
  kernel = letters.substr(comma + 1, arrow - comma - 1);
  output = letters.substr(arrow + 2);
}

Equation Equation::SpelledOut(int64_t rank) const {
  Equation spelled = *this;
  while (std::ssize(spelled.input) < rank) {
    const char letter = spelled.UnusedLetter();
    for (std::string* side : {&spelled.input, &spelled.output}) {
      side->insert(elided_first ? 0 : side->size(), 1, letter);
    }
  }
  return spelled;
}

char Equation::UnusedLetter() const {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const size_t unused = kLetters.find_first_not_of(input + kernel + output);
  if (unused == std::string_view::npos) throw InvalidArgument("the equation has more axes than there are letters");
  return kLetters[unused];
}

Ints AxesNotIn(std::string_view letters, std::string_view others) {
  Ints axes;
  for (int64_t axis = 0; axis < std::ssize(letters); ++axis) {
    if (others.find(letters[axis]) == std::string_view::npos) axes.push_back(axis);
  }
  return axes;
}

}  // namespace tensord::core
