#pragma once

#include <cstdint>
#include <string_view>

namespace tensord::core {

struct GraphLimits {
  int64_t text_length = int64_t{16} << 20;
  int64_t nodes = 2'000'000;
};

// How large the graphs of one call may be. Its checks throw Error(kResourceExhausted). One thread uses it.
class Allowance {
 public:
  explicit Allowance(const GraphLimits& limits) : limits_(limits) {}

  void CheckText(std::string_view text) const;
  // For an op call that the call makes, whether it spells it out or expands a function.
  void CountNewNode() { CheckNodes(++new_nodes_); }
  int64_t new_nodes() const { return new_nodes_; }
  // For a graph of at least so many op calls.
  void CheckNodes(int64_t count) const;

 private:
  GraphLimits limits_;
  int64_t new_nodes_ = 0;
};

}  // namespace tensord::core
