#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a line of the shell means. `flags` are the words of the flags that the shell gives to every command.
namespace tensord::ctl {

// The part of `w += 1` up to the value.
struct Assignment {
  std::string_view target;
  std::string_view operation;  // Such as "+", or empty.
  std::size_t value_start;
};

std::optional<Assignment> AssignmentIn(std::string_view line);

// Whether `text` starts with a command, as `cast w int8` does but neither `cast(w, "int8")` nor `variable + 1`.
bool StartsWithCommand(std::string_view text);

// Where the flags after an expression start, or else its end.
std::size_t FlagsStart(std::string_view line, std::size_t from);

// Runs a command, an assignment or an expression. The message of an Error that it throws may end in a caret.
void RunStatement(std::string_view line, const std::vector<std::string>& flags);

}  // namespace tensord::ctl
