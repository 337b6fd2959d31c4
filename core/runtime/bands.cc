#include "core/runtime/bands.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

namespace tensord::core {
namespace {

constexpr size_t kMostStages = 16;
constexpr int64_t kFewestElements = int64_t{1} << 15;
constexpr int64_t kWidestRow = int64_t{1} << 14;

const BlockProgram* ProgramOf(const Step& step) {
  if (const auto* map = std::get_if<Step::Map>(&step.work)) return &map->program;
  const auto* reduce = std::get_if<Step::Reduce>(&step.work);
  return reduce != nullptr ? &reduce->program : nullptr;
}

// The most rows that a step can be cut into; 0 if it is no kind for a stage.
int64_t RowsOf(const Step& step) {
  if (step.results.size() != 1) return 0;
  if (std::holds_alternative<Step::Map>(step.work)) return ElementCount(step.result().sizes);
  if (const auto* reduce = std::get_if<Step::Reduce>(&step.work)) {
    return reduce->reduction.IsShort() ? reduce->reduction.outer : 0;
  }
  const auto* kernel = std::get_if<Step::Kernel>(&step.work);
  return kernel != nullptr && kernel->rows != nullptr ? ElementCount(step.result().sizes) / step.result().sizes.back()
                                                      : 0;
}

int64_t ElementsRead(const Step& step) {
  const BlockProgram* program = ProgramOf(step);
  return program != nullptr ? program->count() : ElementCount(step.result().sizes);
}

// How a load reads each of some rows alike.
struct RowRead {
  int64_t stride;
  bool keeps_to_its_row;  // Of a source that has rows of `stride` elements.
};

std::optional<RowRead> ReadByRows(const Layout& layout, int64_t rows) {
  Layout row = layout.Collapsed();
  if (row.sizes.front() % rows != 0) return std::nullopt;
  row.sizes.front() /= rows;
  const int64_t stride = row.sizes.front() * row.strides.front();
  int64_t lowest = row.offset;
  int64_t highest = row.offset;
  for (size_t axis = 0; axis < row.sizes.size(); ++axis) {
    (row.strides[axis] < 0 ? lowest : highest) += (row.sizes[axis] - 1) * row.strides[axis];
  }
  return RowRead{stride, lowest >= 0 && highest < stride};
}

// Tries one run of steps, of which only the last has readers outside it.
class BandMaker {
 public:
  explicit BandMaker(std::span<const Step> steps) : steps_(steps), scratch_of_(steps.size()) {}

  std::optional<Step> Make() && {
    int64_t largest = 0;
    for (const Step& step : steps_) {
      bands_.rows = std::gcd(bands_.rows, RowsOf(step));
      largest = std::max(largest, ElementsRead(step));
    }
    bands_.widest_row = largest / bands_.rows;
    const auto is_map = [](const Step& step) { return std::holds_alternative<Step::Map>(step.work); };
    if (largest < kFewestElements || bands_.widest_row > kWidestRow || std::ranges::all_of(steps_, is_map)) return {};

    std::string labels;
    for (size_t stage = 0; stage < steps_.size(); ++stage) {
      if (!AddStage(stage)) return {};
      labels.append(stage == 0 ? "" : "; ").append(steps_[stage].label);
    }
    const Step& last = steps_.back();
    return Step{.work = Step::Banded{std::make_shared<const Bands>(std::move(bands_))},
                .inputs = std::move(inputs_),
                .results = last.results,
                .label = "rows[" + labels + "]"};
  }

 private:
  std::optional<size_t> MakerOf(int slot) const {
    const auto maker = std::ranges::find(steps_, slot, [](const Step& step) { return step.result().slot; });
    return maker != steps_.end() ? std::optional<size_t>(maker - steps_.begin()) : std::nullopt;
  }

  std::optional<Bands::Place> PlaceOf(int slot, DType dtype, const Layout& layout) {
    const std::optional<RowRead> read = ReadByRows(layout, bands_.rows);
    if (!read) return {};
    if (const std::optional<size_t> maker = MakerOf(slot)) {
      if (!read->keeps_to_its_row || read->stride * bands_.rows != ElementCount(steps_[*maker].result().sizes)) {
        return {};
      }
      return Bands::Place{true, scratch_of_[*maker], 0};
    }
    if (std::ranges::count(inputs_, slot) == 0) inputs_.push_back(slot);
    const auto position = static_cast<int>(std::ranges::find(inputs_, slot) - inputs_.begin());
    return Bands::Place{false, Step::kFirstInputSource + position, read->stride * SizeOf(dtype)};
  }

  bool AddStage(size_t stage) {
    const Step& step = steps_[stage];
    std::vector<std::optional<Bands::Place>> places(step.inputs.size());
    bool fits = true;
    const auto read = [&](int source, DType dtype, const Layout& layout) {
      const size_t input = source - Step::kFirstInputSource;
      const std::optional<Bands::Place> place = PlaceOf(step.inputs[input], dtype, layout);
      fits = fits && place && place->row_bytes == places[input].value_or(*place).row_bytes;
      places[input] = place;
    };
    if (const BlockProgram* program = ProgramOf(step)) {
      program->ForEachLoad(read);
    } else {
      read(Step::kFirstInputSource, step.result().dtype, Layout::RowMajor(step.result().sizes));
    }
    if (!fits) return false;

    Bands::Stage& added = bands_.stages.emplace_back(Bands::Stage{step});
    for (const auto& place : places) added.inputs.push_back(place.value_or(Bands::Place{}));
    if (stage + 1 < steps_.size()) added.scratch = scratch_of_[stage] = VacantScratch(stage);
    return true;
  }

  // The first whose contents neither this stage nor a later one reads.
  int VacantScratch(size_t stage) {
    std::vector<bool> taken(bands_.scratch_count + 1);
    for (const Step& reader : steps_.subspan(stage)) {
      for (const int slot : reader.inputs) {
        if (const size_t maker = MakerOf(slot).value_or(stage); maker < stage) taken[scratch_of_[maker]] = true;
      }
    }
    const auto vacant = static_cast<int>(std::ranges::find(taken, false) - taken.begin());
    bands_.scratch_count = std::max(bands_.scratch_count, vacant + 1);
    return vacant;
  }

  std::span<const Step> steps_;
  Bands bands_;
  std::vector<int> inputs_;
  std::vector<int> scratch_of_;
};

// For each slot, the number of the last step that reads it, or more than any if it is an output.
std::vector<size_t> LastReaders(const Plan& plan) {
  std::vector<size_t> readers(plan.slot_count);
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    for (const int slot : plan.steps[i].inputs) readers[slot] = i;
  }
  for (const Plan::Output& output : plan.outputs) readers[output.slot] = std::numeric_limits<size_t>::max();
  return readers;
}

}  // namespace

void GatherBands(Plan& plan, const Cancellation& cancellation) {
  const std::vector<size_t> last_readers = LastReaders(plan);
  const std::span<Step> steps(plan.steps);
  // Backwards, from each step that is left to the longest run that it can end. What is kept collects at the back.
  size_t kept = steps.size();
  for (size_t end = steps.size(); end > 0;) {
    cancellation.CheckAtTimes(end);
    const auto can_lead = [&](const Step& step) { return RowsOf(step) > 0 && last_readers[step.result().slot] < end; };
    size_t begin = end - 1;
    while (begin > 0 && end - begin < kMostStages && RowsOf(steps[end - 1]) > 0 && can_lead(steps[begin - 1])) --begin;

    std::optional<Step> banded;
    while (begin + 1 < end && !(banded = BandMaker(steps.subspan(begin, end - begin)).Make())) ++begin;
    Step step = banded ? *std::move(banded) : std::move(steps[begin]);
    steps[--kept] = std::move(step);
    end = begin;
  }
  plan.steps.erase(plan.steps.begin(), plan.steps.begin() + static_cast<ptrdiff_t>(kept));
}

}  // namespace tensord::core
