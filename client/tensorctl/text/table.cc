#include "client/tensorctl/text/table.h"

#include <algorithm>

namespace tensord::ctl {
namespace {

constexpr std::size_t kColumnGap = 2;

std::string KindOf(const TensorInfo& tensor) {
  if (tensor.kind == TensorKind::kVariable) return tensor.trainable ? "variable" : "non-trainable variable";
  return tensor.kind == TensorKind::kPlaceholder ? "placeholder" : "symbolic";
}

}  // namespace

std::string Table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] > 0) text.append(row[column]).append(widths[column] - row[column].size() + kColumnGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string Table(const std::vector<TensorInfo>& tensors) {
  std::vector<Row> rows;
  rows.reserve(tensors.size());
  for (const TensorInfo& tensor : tensors) {
    rows.push_back({tensor.name, std::string(ToString(tensor.dtype)), ToString(tensor.shape),
                    (tensor.sparse ? "sparse " : "") + KindOf(tensor)});
  }
  return Table(rows);
}

std::string Counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace tensord::ctl
