#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/file_options.h"
#include "client/tensorctl/formats/number.h"
#include "tensord/array.h"

// From the numbers in a text, which has no dtype of its own, to an array.
namespace tensord::ctl {

// What is known of where a value goes.
struct Destination {
  std::optional<DType> dtype;
  std::optional<Shape> shape;  // It may have unknown sizes.
  DType floatx = DType::kFloat32;
  std::vector<std::string> names;  // What a table may call its column; the earlier comes first.
  bool beside_text = false;        // Its table is likely to have columns of strings too.

  bool takes_strings() const { return dtype == DType::kString; }
};

// For the columns of one table.
struct Destinations {
  std::vector<Destination> inputs;  // One or more.
  std::vector<Destination> targets;

  std::size_t size() const { return inputs.size() + targets.size(); }
  const Destination& operator[](std::size_t i) const {
    return i < inputs.size() ? inputs[i] : targets[i - inputs.size()];
  }
};

// In row-major order.
struct Elements {
  Shape shape;
  std::function<Number(std::size_t)> number;      // Throws InvalidArgumentError.
  std::function<std::string(std::size_t)> place;  // For messages, such as "line 3, column 2".
};

// Gives them the destination's dtype, or else the one that they would have in an expression. Throws
// InvalidArgumentError, with the place, for one that does not fit.
Array ToArray(const Elements& elements, const Destination& destination);

// The number that `text` spells or, if it marks a gap, that `options` put there. Throws InvalidArgumentError.
Number ReadNumber(std::string_view text, char decimal_mark, const FileOptions& options);

std::size_t ElementCount(const Shape& shape);

// `text` in quotes, shortened and made safe to print.
std::string Quoted(std::string_view text);

}  // namespace tensord::ctl
