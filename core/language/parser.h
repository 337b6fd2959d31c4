#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/resources.h"
#include "core/language/operators.h"
#include "core/ops/argument.h"

namespace tensord::core {

inline constexpr int kMaxNesting = 200;

// An expression in postfix order. Each instruction takes its operands off a stack and leaves one value, so that a chain
// of any length is neither run nor destroyed by recursion.
struct Postfix {
  struct Instruction {
    enum class Kind : uint8_t { kLiteral, kName, kOperator, kCall, kSubscript, kList, kTuple, kSlice, kLambda };

    Kind kind;
    size_t column;
    size_t operands = 0;
    Argument literal;
    std::string name;                        // Of a value, or with dots of what is called.
    const OperatorSyntax* syntax = nullptr;  // Of an operator.
    std::vector<std::string> keywords;       // Those of a call's last operands, or a lambda's parameters.
    size_t body_length = 0;  // So many instructions after a lambda run when it is called, and not before.
  };

  std::vector<Instruction> instructions;
  Charge charge;
};

// Throws Error(kInvalidArgument), with the column, for anything outside the language.
Postfix Parse(std::string_view text, const Resources& resources);

}  // namespace tensord::core
