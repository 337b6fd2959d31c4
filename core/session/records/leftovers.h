#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/base/cancellation.h"
#include "core/session/store.h"

// What clients kept under hidden names in stores of formats 1 and 2, where it stayed for good if they died.
namespace tensord::core {

inline constexpr std::array<std::string_view, 4> kLeftoverPrefixes{"_tensord_loaded_", "_tensord_saver_",
                                                                   "_tensord_staged_", "_tensord_status_"};

// Releases those of `names` that a stored session has, in one commit, and so drops whatever no other name leads to.
// It reads no variable's bytes, so the session need not fit in memory.
void ReleaseLeftovers(Store& store, int64_t session, std::span<const std::string> names,
                      const Cancellation& cancellation);

}  // namespace tensord::core
