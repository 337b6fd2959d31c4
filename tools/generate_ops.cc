// Writes the clients' op functions and the op reference, or with --check only says whether they are up to date.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ops/registry.h"
#include "tools/op_text.h"
#include "tools/python_text.h"

namespace tensord::tools {
namespace {

bool Update(const std::filesystem::path& path, const std::string& text, bool check_only) {
  if ((std::ostringstream() << std::ifstream(path).rdbuf()).str() == text) return true;
  if (check_only) {
    std::cerr << path.string() << " is out of date; run ./dev build update_ops\n";
    return false;
  }
  if (std::ofstream(path) << text << std::flush) return true;
  std::cerr << "cannot write " << path.string() << '\n';
  return false;
}

int Main(const std::vector<std::string_view>& words) {
  const bool check_only = words.size() == 2 && words.front() == "--check";
  if (!check_only && (words.size() != 1 || words.front().starts_with('-'))) {
    std::cerr << "usage: generate_ops [--check] PROJECT_ROOT\n";
    return 2;
  }
  const std::filesystem::path root = words.back();
  int status = 0;
  for (const auto& [file, render] :
       {std::pair{"client/include/tensord/ops.h", &ClientHeader}, std::pair{"client/src/handles/ops.cc", &ClientSource},
        std::pair{"docs/ops.md", &ReferencePage}}) {
    if (!Update(root / file, render(core::AllOps()), check_only)) status = 1;
  }
  for (const auto& [file, text] : PythonModules(core::AllOps())) {
    if (!Update(root / "client/python/src/tensord/ops" / file, text, check_only)) status = 1;
  }
  return status;
}

}  // namespace
}  // namespace tensord::tools

int main(int argc, char** argv) { return tensord::tools::Main({argv + 1, argv + argc}); }
