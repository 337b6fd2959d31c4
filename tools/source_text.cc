#include "tools/source_text.h"

#include <sstream>
#include <utility>

namespace tensord::tools {

std::string_view Namespace(const core::OpDef& op) {
  const std::size_t dot = op.name.find('.');
  return op.name.substr(0, dot == std::string_view::npos ? 0 : dot);
}

std::string_view LocalName(const core::OpDef& op) { return op.name.substr(op.name.find('.') + 1); }

std::vector<std::string> Words(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::string Wrapped(std::string start, const std::vector<std::string>& items, std::string_view indent) {
  constexpr std::size_t kColumns = 120;
  std::string text;
  std::string line = std::move(start);
  for (const std::string& item : items) {
    if (&item != &items.front()) {
      if (line.size() + 1 + item.size() > kColumns) {
        text += std::exchange(line, indent) + '\n';
      } else {
        line += ' ';
      }
    }
    line += item;
  }
  return text + line + '\n';
}

std::string WrappedList(const std::string& start, std::vector<std::string> items, std::string_view end) {
  if (items.empty()) items.emplace_back();
  for (std::string& item : items) item += &item == &items.back() ? end : ",";
  return Wrapped(start, items, std::string(start.size(), ' '));
}

}  // namespace tensord::tools
