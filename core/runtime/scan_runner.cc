#include "core/runtime/scan_runner.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/runtime/plan_memory.h"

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

// Takes some of the samples, or all, through the steps. Borrows the results.
class Lane {
 public:
  Lane(const Context& context, const Step::Scan& scan, Operands operands, std::span<Tensor> results, int64_t number)
      : scan_(scan), results_(results), number_(number), operands_(std::move(operands)) {
    for (size_t i = 0; i < operands_.tensors().size(); ++i) {
      if (i >= scan.states && i < scan.states + scan.sequences) {
        sequences_.push_back(operands_[i]);
      } else if (IsDivided(i)) {
        operands_.Set(i, PartOf(context, operands_[i], number, scan.lanes), true);
      }
    }
  }

  // Steps are counted in the order in which they are taken.
  void Run(const Context& context, int64_t begin, int64_t end) {
    for (int64_t done = begin; done < end; ++done) {
      if (scan_.is_conditional && operands_[0].at(0).ToInt64() == 0) return;
      context.turn.Checkpoint();
      Advance(context, scan_.reversed ? scan_.steps - 1 - done : done);
    }
  }

  void LeaveFinalStates(const Context& context) {
    for (size_t i = 0; i < results_.size(); ++i) {
      const size_t output = scan_.outputs[i];
      if (output >= scan_.states) continue;
      if (scan_.lanes == 1) {
        results_[i] = operands_.Release(context, output);
      } else {
        Write(context, operands_[output], i, 0);
      }
    }
  }

 private:
  bool IsDivided(size_t operand) const { return scan_.lanes > 1 && scan_.divided[operand]; }

  void Write(const Context& context, const Tensor& part, size_t result, int64_t index) {
    Copy(context, part.data(), results_[result].mutable_data() + (index * scan_.lanes + number_) * part.bytes(),
         part.bytes());
  }

  void Advance(const Context& context, int64_t index) {
    for (size_t i = scan_.states; const Tensor& sequence : sequences_) {
      Tensor part = IsDivided(i) ? PartOf(context, sequence, index * scan_.lanes + number_, scan_.steps * scan_.lanes)
                                 : PartOf(context, sequence, index, scan_.steps);
      operands_.Set(i++, std::move(part), false);
    }
    operands_.Advance(context, *scan_.body, scan_.states, [&](std::span<const Tensor> outputs) {
      for (size_t i = 0; i < results_.size(); ++i) {
        if (const size_t output = scan_.outputs[i]; output >= scan_.states) Write(context, outputs[output], i, index);
      }
    });
  }

  const Step::Scan& scan_;
  std::span<Tensor> results_;
  int64_t number_;
  Operands operands_;
  std::vector<Tensor> sequences_;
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

std::vector<Tensor> RunScan(const Context& context, const Step::Scan& scan, Operands operands,
                            std::span<const Step::Result> results) {
  std::vector<Tensor> tensors(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (IsWrittenInParts(scan, i)) tensors[i] = Tensor(context.memory, results[i].dtype, results[i].sizes);
  }

  std::vector<Lane> lanes;
  if (scan.lanes == 1) {
    lanes.emplace_back(context, scan, std::move(operands), tensors, 0).Run(context, 0, scan.steps);
  } else {
    lanes.reserve(scan.lanes);
    for (int64_t lane = 0; lane < scan.lanes; ++lane) lanes.emplace_back(context, scan, operands, tensors, lane);
    for (int64_t done = 0; done < scan.steps; done += scan.steps_at_once) {
      RunSideBySide(context, lanes, done, std::min(done + scan.steps_at_once, scan.steps));
    }
  }
  for (Lane& lane : lanes) lane.LeaveFinalStates(context);
  return tensors;
}

}  // namespace tensord::core
