#include "core/models/training/objectives.h"

#include <numbers>
#include <string>
#include <utility>

#include "core/models/training/compiled_model.h"
#include "core/ops/registry.h"

namespace tensord::core {
namespace {

using Elementwise = Expr (*)(const Config&, const Expr& truth, const Expr& prediction);

KerasVersion VersionIn(const Config& config) { return KerasVersion::Parse(config.Text("keras_version")); }

// From 2.3 on, Keras's losses were those of tf.keras.
bool PredatesTfKeras(const Config& config) {
  return IsStandaloneKeras2(config.Text("keras_version")) && VersionIn(config) < KerasVersion(2, 3);
}

bool IsFromTfKeras(const Config& config) { return VersionIn(config).is_keras_2() && !PredatesTfKeras(config); }

// Adds or drops a last axis of size 1, so that both have the same rank if that is all that they differ in.
void AlignRanks(Expr& a, Expr& b) {
  Expr& higher = a.rank() > b.rank() ? a : b;
  Expr& lower = a.rank() > b.rank() ? b : a;
  if (higher.rank() != lower.rank() + 1 || !(higher.dim(-1) == 1)) return;
  if (lower.rank() == 1) {
    lower = ExpandDims(lower, -1);
  } else {
    higher = Op("squeeze", {higher, -1});
  }
}

void CheckComparable(const Expr& truth, const Expr& prediction) {
  if (MayEqual(truth.shape(), prediction.shape())) return;
  throw InvalidArgument("y has shape {}, but the model's output {}; reshape y, or choose a loss that suits it",
                        truth.shape(), prediction.shape());
}

template <Elementwise kFunction>
Expr ForEachElement(const Config& config, Expr truth, Expr prediction) {
  AlignRanks(truth, prediction);
  CheckComparable(truth, prediction);
  return kFunction(config, truth, prediction);
}

template <Elementwise kFunction>
Scores MeanOfLastAxis(const Config& config, const Expr& truth, const Expr& prediction) {
  return Mean(ForEachElement<kFunction>(config, truth, prediction), config.Has("axis") ? config.Int("axis") : -1);
}

Expr SquaredError(const Config& /*config*/, const Expr& t, const Expr& p) { return Square(t - p); }
Expr AbsoluteError(const Config& /*config*/, const Expr& t, const Expr& p) { return Abs(t - p); }
Expr PercentageError(const Config& /*config*/, const Expr& t, const Expr& p) {
  return 100 * Abs((t - p) / Maximum(Abs(t), Epsilon(t)));
}
Expr SquaredLogarithmicError(const Config& /*config*/, const Expr& t, const Expr& p) {
  return Square(Log(Maximum(p, Epsilon(p)) + 1) - Log(Maximum(t, Epsilon(t)) + 1));
}
Expr LogCosh(const Config& /*config*/, const Expr& t, const Expr& p) {
  return (p - t) + Op("softplus", {-2 * (p - t)}) - std::numbers::ln2;
}
Expr Poisson(const Config& /*config*/, const Expr& t, const Expr& p) { return p - t * Log(p + Epsilon(p)); }

Expr Huber(const Config& config, const Expr& t, const Expr& p) {
  const double delta = config.Number("delta");
  const Expr error = Abs(p - t);
  return Where(Op("less_equal", {error, delta}), 0.5 * Square(error), delta * (error - 0.5 * delta));
}

// Labels that are all 0 or 1 stand for -1 and 1.
Expr Hinge(const Config& config, const Expr& t, const Expr& p) {
  if (PredatesTfKeras(config)) return Maximum(1 - t * p, 0);
  const Expr is_binary = Op("all", {Op("logical_or", {Op("equal", {t, 0}), Op("equal", {t, 1})})});
  return Maximum(1 - Where(is_binary, 2 * t - 1, t) * p, 0);
}
Expr SquaredHinge(const Config& config, const Expr& t, const Expr& p) { return Square(Hinge(config, t, p)); }

Scores CategoricalHinge(const Config& /*config*/, const Expr& t, const Expr& p) {
  CheckComparable(t, p);
  return Maximum(Op("max", {(1 - t) * p, -1}) - Sum(t * p, -1) + 1, 0);
}

Scores Divergence(const Config& /*config*/, const Expr& t, const Expr& p) {
  CheckComparable(t, p);
  const Expr share = Clip(t, Epsilon(t), 1);
  return Sum(share * Log(share / Clip(p, Epsilon(p), 1)), -1);
}

Expr Cosine(const Config& config, const Expr& t, const Expr& p) {
  CheckComparable(t, p);
  const int64_t axis = config.Int("axis");
  return Sum(Op("normalize", {t, axis}) * Op("normalize", {p, axis}), axis);
}

// The logits that a prediction came from, if its last op was that activation. They give a gradient even where the
// probabilities have reached 0 or 1.
Expr LogitsOf(const Config& config, const Expr& prediction, std::string_view activation) {
  Expr otherwise = config.Flag("from_logits") ? prediction : Expr();
  const Source& source = *prediction.symbol().source;
  if (source.op == nullptr || source.op->name != "activation" || PredatesTfKeras(config)) return otherwise;
  const std::string& name = *source.arguments[1].get<std::string>();
  Expr logits(*prediction.context(), source.arguments[0]);
  // The later Keras 2 takes the input of either activation, whichever the loss is and whatever it was told.
  if (IsFromTfKeras(config) && VersionIn(config) >= KerasVersion(2, 4)) {
    return name == "sigmoid" || name == "softmax" ? logits : otherwise;
  }
  const bool is_last_axis = NormalizeAxis(config.Int("axis"), prediction.rank()) == prediction.rank() - 1;
  return !otherwise && is_last_axis && name == activation ? logits : otherwise;
}

Expr ClippedProbabilities(const Expr& p) { return Clip(p, Epsilon(p), 1 - Epsilon(p)); }

Expr Smoothed(const Config& config, const Expr& truth, const Expr& classes) {
  const double smoothing = config.Number("label_smoothing");
  if (smoothing == 0) return truth;
  return truth * (1 - smoothing) + Op("full_like", {truth, smoothing}) / classes;
}

Expr BinaryCrossentropy(const Config& config, const Expr& t, const Expr& p) {
  const Expr logits = LogitsOf(config, p, "sigmoid");
  const Expr target = Smoothed(config, t, 2);
  if (!logits && IsFromTfKeras(config)) {  // It adds epsilon besides clipping.
    const Expr clipped = ClippedProbabilities(p);
    return -(target * Log(clipped + Epsilon(p)) + (1 - target) * Log(1 - clipped + Epsilon(p)));
  }
  return Op("binary_crossentropy", {target, logits ? logits : p, static_cast<bool>(logits)});
}

Scores CategoricalCrossentropy(const Config& config, const Expr& t, const Expr& p) {
  CheckComparable(t, p);
  const int64_t axis = config.Int("axis");
  const Expr logits = LogitsOf(config, p, "softmax");
  const bool counts_last_axis = VersionIn(config) >= KerasVersion(3, 0) && VersionIn(config) < kKeras316;
  return Op("categorical_crossentropy", {Smoothed(config, t, t.Size(counts_last_axis ? -1 : axis)), logits ? logits : p,
                                         static_cast<bool>(logits), axis});
}

Expr ClassNumbers(const Expr& truth, const Expr& prediction, int64_t axis = -1) {
  const bool has_class_axis = truth.rank() == prediction.rank() && truth.dim(axis) == 1;
  const Expr labels = has_class_axis ? Op("squeeze", {truth, axis}) : truth;
  axis = NormalizeAxis(axis, prediction.rank());
  if (!MayEqual(labels.shape(), Splice(prediction.shape(), axis, axis + 1, {}))) {
    throw InvalidArgument("y has shape {}, but must hold one class number for each row of the model's output {}",
                          truth.shape(), prediction.shape());
  }
  return Cast(labels, DType::kInt32);
}

Scores SparseCrossentropy(const Config& config, const Expr& t, const Expr& p) {
  const int64_t axis = config.Int("axis");
  const Expr labels = ClassNumbers(t, p, axis);
  Expr logits = LogitsOf(config, p, "softmax");
  if (!logits && VersionIn(config).is_keras_2()) logits = Log(ClippedProbabilities(p));  // It normalises afterwards.
  Scores scores = Op("sparse_categorical_crossentropy", {labels, logits ? logits : p, static_cast<bool>(logits), axis});
  if (const double smoothing = config.Has("label_smoothing") ? config.Number("label_smoothing") : 0; smoothing > 0) {
    const Expr uniform = Op("ones_like", {p}) / p.Size(axis);
    const Expr spread = Op("categorical_crossentropy", {uniform, logits ? logits : p, static_cast<bool>(logits), axis});
    scores.values = scores.values * (1 - smoothing) + spread * smoothing;
  }
  if (config.Has("ignore_class")) scores.mask = Op("not_equal", {labels, config.Int("ignore_class")});
  // The cast would turn NaN into class 0.
  const Expr given = Op("reshape", {t, labels.Sizes()});
  const Expr is_class = Op("logical_and", {Op("greater_equal", {given, 0}), Op("less", {labels, p.Size(axis)})});
  scores.bad_labels = Op("any", {BothMasks(Op("logical_not", {is_class}), scores.mask)});
  return scores;
}

Expr BinaryHit(const Config& config, const Expr& t, const Expr& p) {
  const double threshold = config.Has("threshold") ? config.Number("threshold") : 0.5;
  return Cast(Op("equal", {t, Op("greater", {p, threshold})}), p.dtype());
}

Scores SparseHit(const Config& config, const Expr& t, const Expr& p) {
  const Expr labels = ClassNumbers(t, p);
  if (!config.Has("k")) return Op("equal", {labels, Op("argmax", {p, -1})});
  const Expr own = Op("take_along_axis", {p, ExpandDims(labels, -1), -1});
  return Op("less", {Sum(Op("greater", {p, own}), -1), config.Int("k")});
}

Scores CategoricalHit(const Config& config, const Expr& t, const Expr& p) {
  CheckComparable(t, p);
  return SparseHit(config, Op("argmax", {t, -1}), p);
}

// Keras picks by the shapes.
template <Objective kBinary, Objective kSparse, Objective kCategorical>
Scores Fitting(const Config& config, const Expr& t, const Expr& p) {
  if (p.dim(-1) == 1) return kBinary(config, t, p);
  return (t.rank() < p.rank() || t.dim(-1) == 1 ? kSparse : kCategorical)(config, t, p);
}

// The share of the predicted positives that are true, or for recall the other way round.
template <bool kIsPrecision>
Scores PositiveRate(const Config& config, const Expr& truth, const Expr& prediction) {
  Expr t = Cast(truth, DType::kBool);
  Expr p = Op("greater", {prediction, config.Has("thresholds") ? config.Number("thresholds") : 0.5});
  AlignRanks(t, p);
  CheckComparable(t, p);
  Scores scores = kIsPrecision ? t : p;
  scores.mask = kIsPrecision ? p : t;
  return scores;
}

Scores RootMeanSquaredError(const Config& config, const Expr& t, const Expr& p) {
  Scores scores = MeanOfLastAxis<SquaredError>(config, t, p);
  scores.is_root = true;
  return scores;
}

std::vector<KerasClass<Objective>> LossClasses(const std::string& common) {
  const std::string versioned = common + "keras_version:text=null ";  // Ours, which compiling sets.
  const std::string crossentropy = versioned + "from_logits=false axis=-1 ";
  const std::string smoothed = crossentropy + "label_smoothing:fraction=0";
  return {
      {"MeanSquaredError", "mse", common, MeanOfLastAxis<SquaredError>},
      {"MeanAbsoluteError", "mae", common, MeanOfLastAxis<AbsoluteError>},
      {"MeanAbsolutePercentageError", "mape", common, MeanOfLastAxis<PercentageError>},
      {"MeanSquaredLogarithmicError", "msle", common, MeanOfLastAxis<SquaredLogarithmicError>},
      {"Huber", "huber_loss", common + "delta=1.0", MeanOfLastAxis<Huber>},
      {"LogCosh", "", common, MeanOfLastAxis<LogCosh>},
      {"Poisson", "", common, MeanOfLastAxis<Poisson>},
      {"Hinge", "", versioned, MeanOfLastAxis<Hinge>},
      {"SquaredHinge", "", versioned, MeanOfLastAxis<SquaredHinge>},
      {"CategoricalHinge", "", common, CategoricalHinge},
      {"KLDivergence", "kld", common, Divergence},
      {"BinaryCrossentropy", "bce", smoothed, MeanOfLastAxis<BinaryCrossentropy>},
      {"CategoricalCrossentropy", "", smoothed, CategoricalCrossentropy},
      {"SparseCategoricalCrossentropy", "", smoothed + " ignore_class:integer=null", SparseCrossentropy},
      {"crossentropy", "ce", crossentropy,
       Fitting<MeanOfLastAxis<BinaryCrossentropy>, SparseCrossentropy, CategoricalCrossentropy>},
  };
}

}  // namespace

const KerasModule<Objective>& Losses() {
  static const KerasModule<Objective> module = [] {
    const std::string common =
        "name:text=null dtype=null reduction=sum_over_batch_size|mean|sum|mean_with_sample_weight ";
    std::vector<KerasClass<Objective>> classes = LossClasses(common);
    classes.push_back(
        {"CosineSimilarity", "", common + "axis=-1",
         [](const Config& config, const Expr& t, const Expr& p) { return Scores(-Cosine(config, t, p)); }});
    return KerasModule<Objective>{"loss", std::move(classes)};
  }();
  return module;
}

const KerasModule<Objective>& Metrics() {
  static const KerasModule<Objective> module = [] {
    const std::string common = "name:text=null dtype=null ";
    const std::string positives = common + "thresholds:number=null top_k==null class_id==null";
    std::vector<KerasClass<Objective>> classes = LossClasses(common);
    classes.insert(classes.end(),
                   {{"accuracy", "acc", common, Fitting<MeanOfLastAxis<BinaryHit>, SparseHit, CategoricalHit>},
                    {"BinaryAccuracy", "", common + "threshold=0.5", MeanOfLastAxis<BinaryHit>},
                    {"CategoricalAccuracy", "", common, CategoricalHit},
                    {"SparseCategoricalAccuracy", "", common, SparseHit},
                    {"TopKCategoricalAccuracy", "", common + "k:count=5", CategoricalHit},
                    {"SparseTopKCategoricalAccuracy", "", common + "k:count=5 from_sorted_ids==false", SparseHit},
                    {"Precision", "", positives, PositiveRate<true>},
                    {"Recall", "", positives, PositiveRate<false>},
                    {"RootMeanSquaredError", "", common, RootMeanSquaredError},
                    {"CosineSimilarity", "", common + "axis=-1",
                     [](const Config& config, const Expr& t, const Expr& p) { return Scores(Cosine(config, t, p)); }}});
    return KerasModule<Objective>{"metric", std::move(classes)};
  }();
  return module;
}

}  // namespace tensord::core
