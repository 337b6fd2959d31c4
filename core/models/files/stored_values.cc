#include "core/models/files/stored_values.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {

std::string VariablePath(std::string_view group, size_t place) { return fmt::format("{}vars/{}", group, place); }

std::string GroupInList(std::string_view list, std::string_view stem, int64_t earlier) {
  return earlier == 0 ? fmt::format("{}{}/", list, stem) : fmt::format("{}{}_{}/", list, stem, earlier);
}

std::vector<Tensor> NumberedValues(const Archive& archive, std::string_view group) {
  std::vector<Tensor> values;
  while (true) {
    const auto dataset = archive.datasets.find(VariablePath(group, values.size()));
    if (dataset == archive.datasets.end()) return values;
    values.push_back(dataset->second);
  }
}

std::span<const std::string> NamesIn(const Archive& archive, std::string_view group) {
  const auto names = archive.listed_names.find(std::string(group));
  if (names == archive.listed_names.end()) return {};
  return names->second;
}

std::vector<Tensor> ListedValues(const Archive& archive, const std::string& group) {
  std::vector<Tensor> values;
  for (const std::string& name : NamesIn(archive, group)) {
    const auto dataset = archive.datasets.find(fmt::format("{}/{}", group, name));
    if (dataset == archive.datasets.end()) {
      throw InvalidArgument("the file lists the weight {} but lacks it", Quoted(name));
    }
    values.push_back(dataset->second);
  }
  return values;
}

}  // namespace tensord::core
