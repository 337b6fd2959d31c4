#include "core/runtime/scan_runner.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/runtime/executor.h"

namespace tensord::core {
namespace {

void Copy(const Context& context, const std::byte* from, std::byte* to, int64_t bytes) {
  context.ParallelFor(bytes, 1,
                      [&](int64_t begin, int64_t end) { std::memcpy(to + begin, from + begin, end - begin); });
}

// One of `parts` equal runs of a tensor's elements.
Tensor PartOf(const Context& context, const Tensor& whole, int64_t index, int64_t parts) {
  Tensor part(context.memory, whole.dtype(), {whole.count() / parts});
  Copy(context, whole.data() + index * part.bytes(), part.mutable_data(), part.bytes());
  return part;
}

// Takes some of the samples, or all, through the steps. Borrows the operands and the results.
class Lane {
 public:
  Lane(const Context& context, const Step::Scan& scan, std::span<const Tensor> operands, std::span<Tensor> results,
       int64_t number)
      : scan_(scan), whole_(operands), results_(results), number_(number), own_(operands.begin(), operands.end()) {
    for (size_t i = 0; i < own_.size(); ++i) {
      const bool is_sequence = i >= scan.states && i < scan.states + scan.sequences;
      if (IsDivided(i) && !is_sequence) own_[i] = PartOf(context, operands[i], number, scan.lanes);
    }
  }

  // Steps are counted in the order in which they are taken.
  void Run(const Context& context, int64_t begin, int64_t end) {
    for (int64_t done = begin; done < end; ++done) {
      context.turn.Checkpoint();
      Advance(context, scan_.reversed ? scan_.steps - 1 - done : done);
    }
  }

  // They are copied, since a body may pass an operand through, and the plan must be free to overwrite each result.
  void WriteFinalStates(const Context& context) {
    for (size_t i = 0; i < results_.size(); ++i) {
      if (const size_t output = scan_.outputs[i]; output < scan_.states) Write(context, own_[output], i, 0);
    }
  }

 private:
  bool IsDivided(size_t operand) const { return scan_.lanes > 1 && scan_.divided[operand]; }

  void Write(const Context& context, const Tensor& part, size_t result, int64_t index) {
    Copy(context, part.data(), results_[result].mutable_data() + (index * scan_.lanes + number_) * part.bytes(),
         part.bytes());
  }

  void Advance(const Context& context, int64_t index) {
    for (size_t i = scan_.states; i < scan_.states + scan_.sequences; ++i) {
      own_[i] = IsDivided(i) ? PartOf(context, whole_[i], index * scan_.lanes + number_, scan_.steps * scan_.lanes)
                             : PartOf(context, whole_[i], index, scan_.steps);
    }
    std::vector<Tensor> outputs = Execute(context, *scan_.body, own_);
    for (size_t i = 0; i < results_.size(); ++i) {
      if (const size_t output = scan_.outputs[i]; output >= scan_.states) {
        Write(context, outputs[output], i, index);
      }
    }
    std::ranges::move(std::span(outputs).first(scan_.states), own_.begin());
  }

  const Step::Scan& scan_;
  std::span<const Tensor> whole_;
  std::span<Tensor> results_;
  int64_t number_;
  std::vector<Tensor> own_;
};

void RunSideBySide(const Context& context, std::span<Lane> lanes, int64_t begin, int64_t end) {
  context.turn.ForEach(std::ssize(lanes), [&](int64_t lane) {
    // Parallel loops do not nest, so a lane's kernels get a pool that has only this thread.
    ThreadPool alone(1);
    ThreadPool::Turn turn(alone, context.cancellation);
    lanes[lane].Run({context.memory, context.cancellation, context.kernels, turn}, begin, end);
  });
}

}  // namespace

void RunScan(const Context& context, const Step::Scan& scan, std::span<const Tensor> operands,
             std::span<Tensor> results) {
  std::vector<Lane> lanes;
  lanes.reserve(scan.lanes);
  for (int64_t lane = 0; lane < scan.lanes; ++lane) lanes.emplace_back(context, scan, operands, results, lane);

  if (lanes.size() == 1) {
    lanes.front().Run(context, 0, scan.steps);
  } else {
    for (int64_t done = 0; done < scan.steps; done += scan.steps_at_once) {
      RunSideBySide(context, lanes, done, std::min(done + scan.steps_at_once, scan.steps));
    }
  }
  for (Lane& lane : lanes) lane.WriteFinalStates(context);
}

}  // namespace tensord::core
