#include "tests/support/server_process.h"

#include <fstream>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "tests/support/eventually.h"

#include "tests/support/http.h"

namespace tensord::testing {
namespace {

std::vector<std::string> Concatenate(std::vector<std::string> first, const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// What follows `marker` in its message, in either format of the log, or nothing if that is not yet complete.
std::string RestOfLine(const std::string& text, std::string_view marker) {
  const std::size_t start = text.find(marker);
  const std::size_t end = text.find_first_of("\"\n", start);
  if (end == std::string::npos) return "";
  return text.substr(start + marker.size(), end - start - marker.size());
}

}  // namespace

std::vector<std::string> ServerCommand(const std::vector<std::string>& flags) {
  return Concatenate({TENSORD_SERVER_PATH, "--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", "--store=memory"},
                     flags);
}

ServerProcess::ServerProcess(const std::vector<std::string>& flags, std::vector<std::string> launcher)
    : process_(
          Concatenate(std::move(launcher),
                      ServerCommand(Concatenate({"--store=sqlite", "--data-dir=" + data_.path().string()}, flags)))) {
  Eventually([this] {
    address_ = RestOfLine(log(), "serving gRPC on ");
    return !address_.empty() || !process_.Running();
  });
  if (address_.empty()) {
    const std::string fate = process_.Running() ? "hung" : "exited with " + std::to_string(process_.Wait().status);
    throw std::runtime_error("the server " + fate + " while starting; its log:\n" + log());
  }
  metrics_address_ = RestOfLine(log(), "serving metrics on ");
}

double ServerProcess::Metric(const std::string& series) const {
  const std::string page = HttpGet(metrics_address_, "/metrics").body;
  const std::string line_start = "\n" + series + " ";
  const std::size_t found = page.find(line_start);
  if (found == std::string::npos) return std::numeric_limits<double>::quiet_NaN();
  return std::stod(page.substr(found + line_start.size()));
}

std::int64_t ServerProcess::NumberAfter(const std::string& label, const std::string& proc_file) const {
  std::ifstream file("/proc/" + std::to_string(process_.pid()) + "/" + proc_file);
  std::string word;
  while (file >> word && word != label) {
  }
  std::int64_t number = 0;
  file >> number;
  return number;
}

}  // namespace tensord::testing
