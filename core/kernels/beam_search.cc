#include "core/kernels/beam_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

namespace tensord::core {
namespace {

constexpr double kLogZero = -std::numeric_limits<double>::infinity();

double AddLogs(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == kLogZero ? high : high + std::log1p(std::exp(low - high));
}

// The likeliest labellings of one sequence, frame by frame.
class PrefixSearch {
 public:
  PrefixSearch(const Context& context, int64_t width, int64_t blank)
      : cancellation_(context.cancellation), charge_(context.memory), width_(width), blank_(blank) {}

  void Advance(std::span<const double> frame) {
    // Without a new label: by a blank, by repeating the last label, or from the prefix that lacks it.
    for (const Beam& beam : beams_) {
      const Prefix& prefix = prefixes_[beam.prefix];
      double labelled = kLogZero;
      if (prefix.parent != kNone) {
        const int64_t shorter = prefixes_[prefix.parent].beam;
        const double arrived = shorter != kNone ? Extendable(beams_[shorter], prefix.label) : kLogZero;
        labelled = AddLogs(beam.labelled, arrived) + frame[prefix.label];
      }
      Offer({beam.prefix, kNone, labelled, AddLogs(labelled, beam.total + frame[blank_]), beam.total + frame[blank_]});
    }
    for (const Beam& beam : beams_) {
      cancellation_.Check();
      for (int64_t label = 0; label < std::ssize(frame); ++label) {
        const double score = Extendable(beam, label) + frame[label];
        if (label == blank_ || !Qualifies(score)) continue;
        const int64_t longer = ChildOf(beam.prefix, label);
        if (longer == kNone || prefixes_[longer].beam == kNone) Offer({beam.prefix, label, score, score, kLogZero});
      }
    }
    KeepCandidates();
  }

  // Both are filled with padding already.
  void Write(std::span<int32_t> paths, std::span<double> scores) const {
    for (size_t i = 0; i < std::min(beams_.size(), scores.size()); ++i) {
      scores[i] = beams_[i].total;
      const auto first = paths.begin() + static_cast<int64_t>(paths.size() / scores.size() * i);
      auto next = first;
      for (int64_t at = beams_[i].prefix; at != 0; at = prefixes_[at].parent) {
        *next++ = static_cast<int32_t>(prefixes_[at].label);
      }
      std::reverse(first, next);
    }
  }

 private:
  static constexpr int64_t kNone = -1;

  // A node of the tree of all the labellings that have been in the beam. The root is the empty one.
  struct Prefix {
    int64_t parent = kNone;
    int64_t label = kNone;
    int64_t next_sibling = kNone;
    int64_t first_child = kNone;
    int64_t beam = kNone;  // Its place in the beam.
  };

  struct Beam {
    int64_t prefix;
    int64_t added_label;  // Of a candidate that is longer than its prefix.
    // The log probabilities of its alignments that end in a label, of all, and of those that end in a blank.
    double labelled;
    double total;
    double blanked;
    int64_t turn = 0;  // Of equals, the one offered first wins.
  };

  static bool IsBetter(const Beam& a, const Beam& b) {
    return a.total != b.total ? a.total > b.total : a.turn < b.turn;
  }

  // A label follows its like only after a blank.
  double Extendable(const Beam& beam, int64_t label) const {
    return prefixes_[beam.prefix].label == label ? beam.blanked : beam.total;
  }

  int64_t ChildOf(int64_t parent, int64_t label) const {
    int64_t child = prefixes_[parent].first_child;
    while (child != kNone && prefixes_[child].label != label) child = prefixes_[child].next_sibling;
    return child;
  }

  // NaN never does.
  bool Qualifies(double score) const {
    return score > (std::ssize(candidates_) < width_ ? kLogZero : candidates_.front().total);
  }

  // The candidates are a heap with the worst on top.
  void Offer(Beam candidate) {
    if (!Qualifies(candidate.total)) return;
    if (std::ssize(candidates_) == width_) {
      std::ranges::pop_heap(candidates_, IsBetter);
      candidates_.pop_back();
    }
    candidate.turn = turns_++;
    Append(candidates_, candidate);
    std::ranges::push_heap(candidates_, IsBetter);
  }

  void KeepCandidates() {
    for (const Beam& beam : beams_) prefixes_[beam.prefix].beam = kNone;
    beams_.swap(candidates_);
    candidates_.clear();
    std::ranges::sort_heap(beams_, IsBetter);
    for (int64_t place = 0; Beam & beam : beams_) {
      if (beam.added_label != kNone) beam.prefix = Grown(beam.prefix, beam.added_label);
      prefixes_[beam.prefix].beam = place++;
    }
  }

  int64_t Grown(int64_t parent, int64_t label) {
    if (const int64_t child = ChildOf(parent, label); child != kNone) return child;
    Append(prefixes_, {parent, label, prefixes_[parent].first_child});
    return prefixes_[parent].first_child = std::ssize(prefixes_) - 1;
  }

  template <class T>
  void Append(std::vector<T>& items, const T& item) {
    if (items.size() == items.capacity()) {
      charge_.Grow(static_cast<int64_t>((items.size() + 1) * sizeof(T)));
      items.reserve(2 * items.size() + 1);
    }
    items.push_back(item);
  }

  const Cancellation& cancellation_;
  Charge charge_;
  int64_t width_;
  int64_t blank_;
  int64_t turns_ = 0;
  std::vector<Prefix> prefixes_{{.beam = 0}};
  std::vector<Beam> beams_{{0, kNone, kLogZero, 0, 0}};
  std::vector<Beam> candidates_;
};

}  // namespace

void SearchBeams(const Context& context, const Tensor& frames, const Tensor& lengths, int64_t width, int64_t blank,
                 Tensor& paths, Tensor& scores) {
  const int64_t steps = frames.sizes()[1];
  const int64_t classes = frames.sizes()[2];
  const int64_t wanted = scores.sizes()[1];
  context.ParallelFor(lengths.count(), Context::kTaskCost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      PrefixSearch search(context, width, blank);
      for (int64_t step = 0; step < lengths.elements<int64_t>()[i]; ++step) {
        search.Advance(frames.elements<double>().subspan((i * steps + step) * classes, classes));
      }
      const std::span labels = paths.mutable_elements<int32_t>().subspan(i * wanted * steps, wanted * steps);
      const std::span totals = scores.mutable_elements<double>().subspan(i * wanted, wanted);
      std::ranges::fill(labels, -1);
      std::ranges::fill(totals, kLogZero);
      search.Write(labels, totals);
    }
  });
}

}  // namespace tensord::core
