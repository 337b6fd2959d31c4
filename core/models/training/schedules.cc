#include "core/models/training/schedules.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>
#include <string>

#include "core/models/training/keras_class.h"

namespace tensord::core {
namespace {

// They compute in float32, as Keras does, so that a rate jumps at the same step.
using Schedule = Expr (*)(const Config&, const Expr& step);

Expr Periods(const Config& config, const Expr& step) {
  const Expr periods = Cast(step, DType::kFloat32) / config.Number("decay_steps");
  return config.Flag("staircase") ? Op("floor", {periods}) : periods;
}

Expr ExponentialDecay(const Config& config, const Expr& step) {
  return config.Number("initial_learning_rate") * Op("power", {config.Number("decay_rate"), Periods(config, step)});
}

Expr InverseTimeDecay(const Config& config, const Expr& step) {
  return config.Number("initial_learning_rate") / (1 + config.Number("decay_rate") * Periods(config, step));
}

Expr PiecewiseConstantDecay(const Config& config, const Expr& step) {
  const Expr boundaries = Op(*step.context(), "array", {config.Value("boundaries"), DType::kFloat64});
  const Expr values = Op(*step.context(), "array", {config.Value("values"), DType::kFloat32});
  return Op("take", {values, Sum(Op("greater", {Cast(step, DType::kFloat64), boundaries}))});
}

Expr PolynomialDecay(const Config& config, const Expr& step) {
  const Expr periods = Periods(config, step);
  const Expr done = config.Flag("cycle") ? periods / Maximum(Op("ceil", {periods}), 1) : Op("minimum", {periods, 1});
  const double end = config.Number("end_learning_rate");
  return (config.Number("initial_learning_rate") - end) * Op("power", {1 - done, config.Number("power")}) + end;
}

// Falls from `height` to `alpha` as `done` goes from 0 to 1.
Expr HalfCosine(const Config& config, const Expr& done, const Expr& height) {
  const double alpha = config.Number("alpha");
  return (1 - alpha) * (0.5 * (1 + Op("cos", {std::numbers::pi * done})) * height) + alpha;
}

Expr CosineDecay(const Config& config, const Expr& step) {
  const double initial = config.Number("initial_learning_rate");
  const bool warms_up = config.Has("warmup_target");
  const double peak = warms_up ? config.Number("warmup_target") : initial;
  const double warmup = warms_up ? config.Number("warmup_steps") : 0;
  const Expr now = Cast(step, DType::kFloat32);
  Expr falling = peak * HalfCosine(config, Op("minimum", {Periods(config, now - warmup), 1}), 1);
  if (warmup <= 0) return falling;
  return Where(Op("less", {now, warmup}), (peak - initial) * (now / warmup) + initial, falling);
}

Expr CosineDecayRestarts(const Config& config, const Expr& step) {
  const double growth = static_cast<float>(config.Number("t_mul"));
  const Expr periods = Cast(step, DType::kFloat32) / config.Number("first_decay_steps");
  Expr restarts = Op("floor", {periods});
  Expr done = periods - restarts;
  if (growth != 1) {
    // The last bit of this logarithm decides on which step a restart falls.
    const Expr logarithm = Cast(Log(Cast(1 - periods * (1 - growth), DType::kFloat64)), DType::kFloat32);
    restarts = Op("floor", {logarithm / std::log(growth)});
    const Expr length = Op("power", {growth, restarts});
    done = (periods - (1 - length) / (1 - growth)) / length;
  }
  const Expr height = Op("power", {config.Number("m_mul"), restarts});
  return config.Number("initial_learning_rate") * HalfCosine(config, done, height);
}

const KerasModule<Schedule>& Schedules() {
  static const KerasModule<Schedule> module = [] {
    const std::string start = "name:text=null initial_learning_rate:float32 ";
    const std::string decay = start + "decay_steps:float32 ";
    const std::string stairs = decay + "decay_rate:float32 staircase=false";
    return KerasModule<Schedule>{
        "learning rate schedule",
        {{"ExponentialDecay", "", stairs, ExponentialDecay},
         {"InverseTimeDecay", "", stairs, InverseTimeDecay},
         {"PiecewiseConstantDecay", "", "name:text=null boundaries:any values:any", PiecewiseConstantDecay},
         {"PolynomialDecay", "", decay + "end_learning_rate:float32=0.0001 power:float32=1 cycle=false",
          PolynomialDecay},
         {"CosineDecay", "", decay + "alpha:float32=0 warmup_target:float32=null warmup_steps:float32=0", CosineDecay},
         {"CosineDecayRestarts", "",
          start + "first_decay_steps:float32 t_mul:float32=2 m_mul:float32=1 alpha:float32=0", CosineDecayRestarts}}};
  }();
  return module;
}

// Keras tags a tuple or an array with its class. Says whether it is a list of finite numbers.
bool ReadNumberList(Json& list) {
  if (list.is_object()) list = Json(MemberOf(MemberOf(list, "config"), "value"));
  const auto fits = [](const Json& item) {
    return item.is_number() && std::abs(item.get<double>()) <= std::numeric_limits<float>::max();
  };
  return list.is_array() && std::ranges::all_of(list, fits);
}

void CheckPieces(Json& config, Problems& problems) {
  Json& boundaries = config["boundaries"];
  Json& values = config["values"];
  if (!ReadNumberList(boundaries) || boundaries.empty() || !std::is_sorted(boundaries.begin(), boundaries.end())) {
    problems.Add(fmt::format("'boundaries' of PiecewiseConstantDecay is {}, but must be a list of rising steps",
                             Excerpt(boundaries)));
  } else if (!ReadNumberList(values) || values.size() != boundaries.size() + 1) {
    problems.Add(fmt::format("'values' of PiecewiseConstantDecay is {}, but must be a list of {} finite rates",
                             Excerpt(values), boundaries.size() + 1));
  } else {
    for (Json& value : values) value = value.get<double>();
  }
}

}  // namespace

void CheckSchedule(Json& schedule, Problems& problems) {
  const KerasClass<Schedule>& kind = Schedules().Find(Identifier(schedule));
  CheckKerasObject(schedule, "keras.optimizers.schedules", kind.name, kind.options, problems);
  Json& config = schedule["config"];
  for (const char* option : {"decay_steps", "first_decay_steps", "t_mul"}) {
    if (const Json& value = MemberOf(config, option); value.is_number() && value <= 0) {
      problems.Add(fmt::format("'{}' of {} is {}, but must be positive", option, kind.name, Excerpt(value)));
    }
  }
  if (kind.behaviour == PiecewiseConstantDecay) CheckPieces(config, problems);
  // Keras 3 needs a name, and computes in the dtype of the first rate.
  if (!MemberOf(config, "name").is_string()) config.erase("name");
  if (const Json& first = MemberOf(config, "initial_learning_rate"); first.is_number()) {
    config["initial_learning_rate"] = first.get<double>();
  }
}

Expr ScheduledRate(const Json& schedule, const Expr& step) {
  const Identifier identifier(schedule);
  const KerasClass<Schedule>& kind = Schedules().Find(identifier);
  return kind.behaviour(Config(identifier.config, kind.options), step);
}

}  // namespace tensord::core
