#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tensord/keras_config.h"
#include "tensord/shape.h"

// The small notations of the command line. Each function throws InvalidArgumentError that shows a good example.
namespace tensord::ctl {

double ParseNumber(std::string_view text);
std::int64_t ParseInteger(std::string_view text);

// "500ms", "1.5s", "10m", "2h", or a plain number of seconds.
std::chrono::milliseconds ParseDuration(std::string_view text);

// "None,3", "(None, 3)", "-1,3" or "()".
Shape ParseShape(std::string_view text);

// A class and perhaps its config: `adam`, `SGD{"momentum": 0.9}`.
KerasObject ParseKerasObject(std::string_view text);

// Splits "x=images.npy" at the first `=`. `form` is how the flag is written, such as "--feed NAME=FILE".
std::pair<std::string, std::string> ParseBinding(std::string_view text, std::string_view form);

}  // namespace tensord::ctl
