#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensord/array.h"
#include "tensord/dtype.h"
#include "tensord/handle.h"

namespace tensord {

class Tensor;
class TensorList;
struct Slice;

struct NoneType {};
struct EllipsisType {};

inline constexpr NoneType kNone;
inline constexpr NoneType kNewAxis;
inline constexpr EllipsisType kEllipsis;

namespace internal {

template <class Signature>
inline constexpr bool kTakesTensors = false;
template <class Result, class... Parameters>
inline constexpr bool kTakesTensors<std::function<Result(Parameters...)>> =
    ((std::same_as<std::remove_cvref_t<Parameters>, Tensor> ||
      std::same_as<std::remove_cvref_t<Parameters>, TensorList>) &&
     ...);

template <class F>
concept TensorFunction = !std::is_base_of_v<Handle, F> &&
                         requires(F function) { requires kTakesTensors<decltype(std::function{function})>; };

}  // namespace internal

// Whatever Python could pass to an op. Numbers adapt to the dtype of the tensors beside them, as Python's do, whatever
// their C++ type; an Array keeps its dtype. Braces and vectors are lists.
class Argument : public internal::Handle {
 public:
  // NOLINTBEGIN(google-explicit-constructor): converting is this type's purpose.
  Argument(const Tensor& tensor);
  Argument(const TensorList& tensors);
  Argument(const Array& constant);

  template <std::same_as<bool> T>
  Argument(T flag) : Handle(Bool(flag)) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Argument(T number) : Handle(Number(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{number})) {}
  template <std::floating_point T>
  Argument(T number) : Handle(Number(static_cast<double>(number))) {}

  Argument(std::string_view text);
  Argument(const std::string& text) : Argument(std::string_view(text)) {}
  Argument(const char* text) : Argument(std::string_view(text)) {}
  Argument(std::nullptr_t) = delete;  // Python's None is kNone.
  Argument(DType dtype) : Argument(ToString(dtype)) {}

  Argument(NoneType none);
  Argument(EllipsisType ellipsis);
  Argument(const Slice& slice);

  Argument(std::initializer_list<Argument> items) : Handle(List(items)) {}
  template <class T>
    requires std::convertible_to<T, Argument>
  Argument(const std::vector<T>& items) : Handle(List(std::vector<Argument>(items.begin(), items.end()))) {}
  template <std::convertible_to<Argument> First, std::convertible_to<Argument> Second>
  Argument(const std::pair<First, Second>& pair) : Handle(List({Argument(pair.first), Argument(pair.second)})) {}

  // A function, for an op such as Cond or Scan. It is called once, now, and the ops that it applies become its body.
  // Each parameter is a Tensor, or a TensorList where the op gives it several; they have no type or value to ask for.
  // It returns anything that is an Argument.
  template <internal::TensorFunction F>
  Argument(F function) : Handle(Trace(std::function{std::move(function)})) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  static internal::TermPtr Bool(bool flag);
  static internal::TermPtr Number(std::int64_t number);
  static internal::TermPtr Number(std::uint64_t number);
  static internal::TermPtr Number(double number);
  static internal::TermPtr List(const std::vector<Argument>& items);

  using Body = std::function<Argument(const std::vector<Tensor>& parameters)>;
  static internal::TermPtr Trace(std::size_t parameter_count, const Body& body);
  template <class Result, class... Parameters>
  static internal::TermPtr Trace(const std::function<Result(Parameters...)>& function) {
    return Trace(sizeof...(Parameters), [&]([[maybe_unused]] const auto& tensors) {
      return [&]<std::size_t... kPlaces>(std::index_sequence<kPlaces...>) -> Argument {
        return function(std::remove_cvref_t<Parameters>(tensors[kPlaces])...);
      }(std::index_sequence_for<Parameters...>());
    });
  }
};

// `start:stop:step` in a subscript: `Slice{}` is `:`, `Slice{1, 3}` is `1:3`, `Slice{.step = -1}` is `::-1`.
struct Slice {
  Argument start = kNone;
  Argument stop = kNone;
  Argument step = kNone;
};

// `name=value` in a call.
struct Keyword {
  std::string name;
  Argument value;
};

}  // namespace tensord
