#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tensord::ctl {

enum class Format : std::uint8_t { kNpy, kNpz, kJson, kCsv, kTsv, kTxt };

// In the order of Format. They are also the endings of files.
inline constexpr auto kFormatNames = std::to_array<std::string_view>({"npy", "npz", "json", "csv", "tsv", "txt"});

// Throws InvalidArgumentError.
Format ParseFormat(std::string_view name);

// By its ending, in small letters or capitals.
std::optional<Format> FormatOfPath(std::string_view path);

}  // namespace tensord::ctl
