#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {

// The server's `message` may name a column of an expression that came from one of `words` as one of `arguments`. Then
// the column becomes that of `line`, which is shown below it with a caret. Any other message is returned as it is.
std::string WithCaret(std::string message, std::string_view line, std::span<const Word> words,
                      const Arguments& arguments);

}  // namespace tensord::ctl
