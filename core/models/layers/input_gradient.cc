#include "core/models/layers/input_gradient.h"

#include <functional>
#include <memory>
#include <utility>

#include "core/ops/call.h"

namespace tensord::core {
namespace {

// A formula of one tensor, as an op takes a function.
class UnaryFormula final : public Callable {
 public:
  using Body = std::function<Expr(const Expr&)>;

  UnaryFormula(const OpContext& context, Body body) : context_(context), body_(std::move(body)) {}

  static Expr Of(const OpContext& context, Body body) {
    return Argument(Argument::Lambda{std::make_shared<const UnaryFormula>(context, std::move(body))});
  }

  Argument Call(CallArguments arguments, const Resources& /*resources*/) const override {
    return body_({context_, std::move(arguments.positional.front())}).value();
  }

 private:
  const OpContext& context_;
  Body body_;
};

}  // namespace

Expr WithInputGradient(const Expr& x, FunctionRef<Expr(const Expr&)> forward,
                       FunctionRef<Expr(const Expr&, const Expr&)> backward) {
  const OpContext& context = *x.context();
  const auto with_gradient = [&](const Expr& input) {
    return List(
        {forward(input), UnaryFormula::Of(context, [&, input](const Expr& dy) { return backward(input, dy); })});
  };
  return Op("custom_gradient", {UnaryFormula::Of(context, with_gradient), x});
}

}  // namespace tensord::core
