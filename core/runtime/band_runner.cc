#include "core/runtime/band_runner.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// Enough to outweigh going from stage to stage, few enough to stay near the core.
constexpr int64_t kElementsPerBand = 4096;
// Setting up the stages costs more than it does for one program, so a task is longer than usual.
constexpr int64_t kElementsPerTask = 4 * Context::kTaskCost;

// A stage's programs count from the band's first row, and so its sources move from band to band.
class StageRunner {
 public:
  StageRunner(const Context& context, const Bands::Stage& stage, int64_t rows)
      : context_(context),
        stage_(stage),
        rows_(rows),
        row_length_(ElementCount(stage.step.result().sizes) / rows),
        sources_(Step::kFirstInputSource + stage.inputs.size()) {}

  int64_t row_bytes() const { return row_length_ * SizeOf(stage_.step.result().dtype); }
  void SetInput(size_t position, const std::byte* rows) { sources_[Step::kFirstInputSource + position] = rows; }

  void Run(int64_t rows, std::byte* out) {
    const Step& step = stage_.step;
    if (const auto* map = std::get_if<Step::Map>(&step.work)) {
      RunnerOf(map->program).Write(0, rows * row_length_, out);
    } else if (const auto* reduce = std::get_if<Step::Reduce>(&step.work)) {
      ReduceShort(context_.kernels, reduce->reduction, RunnerOf(reduce->program), step.result().dtype, 0,
                  reduce->reduction.outer / rows_ * rows, out);
    } else {
      const int64_t columns = step.result().sizes.back();
      std::get<Step::Kernel>(step.work).rows(step.result().dtype, sources_.back(), out, rows * row_length_ / columns,
                                             columns);
    }
  }

 private:
  // Made late, since it reads its sources at once.
  BlockRunner& RunnerOf(const BlockProgram& program) {
    if (!runner_) runner_.emplace(program, sources_, context_.memory).StopPrefetching();
    return *runner_;
  }

  const Context& context_;
  const Bands::Stage& stage_;
  int64_t rows_;
  int64_t row_length_;
  std::vector<const std::byte*> sources_;
  std::optional<BlockRunner> runner_;
};

class BandRunner {
 public:
  BandRunner(const Context& context, const Bands& bands, Sources sources, Tensor& result)
      : bands_(bands),
        sources_(sources),
        result_(result.mutable_data()),
        band_rows_(DivideRoundingUp(kElementsPerBand, bands.widest_row)),
        scratch_bytes_((DivideRoundingUp(band_rows_ * bands.widest_row * int64_t{sizeof(double)}, kCacheLine) + 21) *
                       kCacheLine),
        scratch_(context.memory, bands.scratch_count * scratch_bytes_) {
    for (const Bands::Stage& stage : bands.stages) runners_.emplace_back(context, stage, bands.rows);
  }

  void Run(int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += band_rows_) {
      for (size_t i = 0; i < runners_.size(); ++i) {
        const Bands::Stage& stage = bands_.stages[i];
        StageRunner& runner = runners_[i];
        for (size_t input = 0; const auto& [is_scratch, position, row_bytes] : stage.inputs) {
          runner.SetInput(input++, is_scratch ? Scratch(position) : sources_[position] + row * row_bytes);
        }
        Prefetch(std::min(row + band_rows_, end), std::min(row + 2 * band_rows_, end), i);
        runner.Run(std::min(band_rows_, end - row),
                   i + 1 < runners_.size() ? Scratch(stage.scratch) : result_ + row * runner.row_bytes());
      }
    }
  }

 private:
  // Only the first stage waits for memory, so each stage asks for its share of what that will read next.
  void Prefetch(int64_t begin, int64_t end, size_t stage) const {
    asm volatile("");  // Or GCC drops the calls, as having no effect.
    for (const auto& [is_scratch, position, row_bytes] : bands_.stages.front().inputs) {
      if (row_bytes <= 0 || row_bytes > bands_.widest_row * int64_t{sizeof(double)}) continue;
      const int64_t lines = (end - begin) * row_bytes / kCacheLine;
      const int64_t share = DivideRoundingUp(lines, std::ssize(runners_));
      const std::byte* rows = sources_[position] + std::min(begin, bands_.rows - 1) * row_bytes;
      for (int64_t line = share * stage; line < std::min<int64_t>(share * (stage + 1), lines); ++line) {
        __builtin_prefetch(rows + line * kCacheLine, 0, 2);
      }
    }
  }

  std::byte* Scratch(int position) { return scratch_.data() + position * scratch_bytes_; }

  const Bands& bands_;
  Sources sources_;
  std::byte* result_;
  int64_t band_rows_;
  int64_t scratch_bytes_;
  Buffer scratch_;
  std::deque<StageRunner> runners_;
};

}  // namespace

void RunBands(const Context& context, const Bands& bands, Sources sources, Tensor& result) {
  const int64_t threads = context.turn.threads();
  const int64_t tasks = DivideRoundingUp(bands.rows * bands.widest_row, threads * kElementsPerTask) * threads;
  const int64_t rows_per_task = DivideRoundingUp(bands.rows, tasks);
  context.turn.ForEach(DivideRoundingUp(bands.rows, rows_per_task), [&](int64_t task) {
    BandRunner(context, bands, sources, result)
        .Run(task * rows_per_task, std::min((task + 1) * rows_per_task, bands.rows));
  });
}

}  // namespace tensord::core
