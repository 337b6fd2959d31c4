#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/models/files/archive.h"

// The values that one group of a file holds.
namespace tensord::core {

// In a .keras file they are numbered, and the path of a group ends in a slash or is empty.
std::string VariablePath(std::string_view group, size_t place);
// That of a layer in a list, after `earlier` others whose class gives the same stem.
std::string GroupInList(std::string_view list, std::string_view stem, int64_t earlier);
std::vector<Tensor> NumberedValues(const Archive& archive, std::string_view group);

// In an .h5 file a group lists their names. Throws Error(kInvalidArgument) if it lacks one of them.
std::span<const std::string> NamesIn(const Archive& archive, std::string_view group);
std::vector<Tensor> ListedValues(const Archive& archive, const std::string& group);

}  // namespace tensord::core
