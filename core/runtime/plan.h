#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/primitive.h"
#include "core/kernels/block_program.h"
#include "core/kernels/reduction.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

struct Bands;
struct Plan;

// One pass over memory, or a loop of such passes, which fills some slots from others.
struct Step {
  struct Result {
    int slot;
    DType dtype;
    Ints sizes;
  };

  // A program's sources are the step's own result, which only an epilogue reads, its inputs, and its side results.
  static constexpr int kResultSource = 0;
  static constexpr int kFirstInputSource = 1;

  struct Map {
    BlockProgram program;
  };
  struct Transposition {
    Layout layout;
  };

  struct Reduce {
    BlockProgram program;
    Reduction reduction;
  };
  struct Product {
    int a_input;
    int b_input;
    Layout a;
    Layout b;
    bool b_long_lived;
  };
  struct Kernel {
    void (*run)(const KernelCall&);
    Ints attributes;
    std::vector<Layout> layouts;  // Of the step's first inputs. The epilogue may have more.
    DType dtype;                  // Of what it leaves to the epilogue, if there is one.
    Ints sizes;
    RowKernel rows;                        // If it is of the kind kRowwise.
    decltype(Primitive::changes) changes;  // If it updates a long-lived input, which it may then revise.
    bool reads_in_place = false;
  };
  // The step's inputs are the body's: states, then sequences, then invariants. The body's first outputs are the next
  // states.
  struct Scan {
    std::shared_ptr<const Plan> body;
    int64_t steps;
    bool reversed;
    size_t states;
    size_t sequences;
    // For each result: the body's output that it is the last value of, if that is a state, and else the history of.
    std::vector<size_t> outputs;
    // As in lanes.h. The body is that of one lane.
    int64_t lanes = 1;
    int64_t steps_at_once = 0;
    std::vector<bool> divided;
    bool is_conditional = false;  // It ends as soon as its first state is false, perhaps before any step.
  };
  // Runs the plan that its last input numbers, on the others. That plan's outputs are the results.
  struct Branch {
    std::vector<std::shared_ptr<const Plan>> alternatives;
  };
  struct Banded {
    std::shared_ptr<const Bands> bands;
  };
  struct Empty {};  // The result has no elements.

  const Result& result() const { return results.front(); }

  std::variant<Empty, Map, Transposition, Reduce, Product, Kernel, Scan, Branch, Banded> work;
  std::optional<BlockProgram> epilogue;  // For a product or a kernel.
  std::vector<int> inputs;
  std::vector<Result> results;  // In consecutive slots. Those of a program after the first are side results.
  std::string label;            // What it computes, for people: "matmul add relu".

  std::vector<int> overwritable;  // Inputs that the step could overwrite as it goes.
  std::optional<int> donor;       // The one of those whose buffer it does take.
  std::vector<int> last_reads;    // Slots to empty after it, with any of its own that nothing reads.
  bool is_steady = false;         // As in steady_steps.h.
};

// What goes into and comes out of a plan's steady steps.
struct SteadyPart {
  uint64_t serial = 0;     // No other plan's is the same.
  Ints inputs;             // By position.
  std::vector<int> slots;  // In the order in which they are filled.
  int64_t bytes = 0;       // Of those slots.
};

// How to compute some outputs from inputs of fixed types. It holds no input and no result, and any number of threads
// may run it at once. Slots are numbered places for tensors, new in each run.
struct Plan {
  struct Output {
    int slot;
    Ints sizes;
  };

  int slot_count = 0;
  std::vector<std::pair<int, int64_t>> inputs;  // A slot, and the position of the input that fills it.
  std::vector<int> long_lived_slots;            // Among those.
  std::vector<std::pair<int, Tensor>> constants;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  SteadyPart steady;
  int64_t bytes = 0;       // Roughly what it takes, its constants aside.
  int64_t peak_bytes = 0;  // The most that a run's tensors take at once. Kernels may need more for their own work.
};

// Simplifies, fuses and plans memory. Every size in the graph must be known.
Plan Compile(std::span<const Value> outputs, const KernelSet& kernels, int threads, const Cancellation& cancellation);

}  // namespace tensord::core
