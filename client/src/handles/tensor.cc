#include "tensord/tensor.h"

#include "client/src/base/refuse.h"
#include "client/src/graph/term.h"
#include "tensord/session.h"

namespace tensord {
namespace {

using internal::MakeTerm;
using internal::Term;
using internal::TermsOf;

Session SessionOf(const internal::Handle& handle) {
  const auto& session = TermOf(handle)->session;
  if (!session) {
    internal::Refuse("a tensor made of constants alone has no session to ask; pass it to one, as in session.Eval(x)");
  }
  return Session(session);
}

}  // namespace

Tensor Apply(std::string_view op, const std::vector<Argument>& args, const std::vector<Keyword>& kwargs) {
  return Tensor(internal::MakeCall({.op = std::string(op)}, args, kwargs));
}

std::string Tensor::name() const {
  const auto* name = std::get_if<Term::Text>(&TermOf(*this)->value);
  return name != nullptr ? name->text : "";
}

TensorInfo Tensor::Describe() const { return SessionOf(*this).Describe(*this); }
Array Tensor::Eval(const Feeds& feeds) const { return SessionOf(*this).Eval(*this, feeds); }

Tensor Tensor::Reshape(const Argument& shape) const { return Apply("reshape", {*this, shape}); }
Tensor Tensor::Squeeze(const Argument& axis) const { return Apply("squeeze", {*this, axis}); }

Tensor Tensor::operator[](const Argument& key) const { return Apply("get_item", {*this, key}); }
Tensor Tensor::operator[](std::initializer_list<Argument> keys) const {
  return (*this)[Tensor(MakeTerm(Term::Sequence::kTuple, TermsOf(keys)))];
}

Tensor Tensor::operator-() const { return Apply("negative", {*this}); }
Tensor Tensor::operator~() const { return Apply("logical_not", {*this}); }
Tensor operator+(const Argument& a, const Argument& b) { return Apply("add", {a, b}); }
Tensor operator-(const Argument& a, const Argument& b) { return Apply("subtract", {a, b}); }
Tensor operator*(const Argument& a, const Argument& b) { return Apply("multiply", {a, b}); }
Tensor operator/(const Argument& a, const Argument& b) { return Apply("true_divide", {a, b}); }
Tensor operator%(const Argument& a, const Argument& b) { return Apply("mod", {a, b}); }
Tensor operator&(const Argument& a, const Argument& b) { return Apply("logical_and", {a, b}); }
Tensor operator|(const Argument& a, const Argument& b) { return Apply("logical_or", {a, b}); }
Tensor operator^(const Argument& a, const Argument& b) { return Apply("logical_xor", {a, b}); }
Tensor operator<(const Argument& a, const Argument& b) { return Apply("less", {a, b}); }
Tensor operator<=(const Argument& a, const Argument& b) { return Apply("less_equal", {a, b}); }
Tensor operator>(const Argument& a, const Argument& b) { return Apply("greater", {a, b}); }
Tensor operator>=(const Argument& a, const Argument& b) { return Apply("greater_equal", {a, b}); }
Tensor operator==(const Argument& a, const Argument& b) { return Apply("equal", {a, b}); }
Tensor operator!=(const Argument& a, const Argument& b) { return Apply("not_equal", {a, b}); }

Tensor TensorList::operator[](std::int64_t index) const { return Apply("get_item", {*this, index}); }

std::vector<Tensor> TensorList::ToVector() const {
  const std::int64_t count = std::ssize(SessionOf(*this).DescribeAll(*this));
  std::vector<Tensor> tensors;
  tensors.reserve(count);
  for (std::int64_t index = 0; index < count; ++index) tensors.push_back((*this)[index]);
  return tensors;
}

std::vector<Array> TensorList::Eval(const Feeds& feeds) const { return SessionOf(*this).EvalAll({*this}, feeds); }

}  // namespace tensord
