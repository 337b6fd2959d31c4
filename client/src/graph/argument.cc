// How C++ values become terms.

#include "tensord/argument.h"

#include <utility>

#include "client/src/graph/term.h"
#include "tensord/expression.h"
#include "tensord/tensor.h"

namespace tensord {

using internal::MakeTerm;
using internal::Term;
using internal::TermPtr;
using internal::TermsOf;

Argument::Argument(const Tensor& tensor) : Handle(tensor) {}
Argument::Argument(const TensorList& tensors) : Handle(tensors) {}
Argument::Argument(const Array& constant) : Handle(MakeTerm(constant)) {}
Argument::Argument(std::string_view text) : Handle(MakeTerm(std::string(text))) {}
Argument::Argument(NoneType none) : Handle(MakeTerm(none)) {}
Argument::Argument(EllipsisType ellipsis) : Handle(MakeTerm(ellipsis)) {}
Argument::Argument(const Slice& slice)
    : Handle(MakeTerm(Term::Sequence::kSlice, TermsOf({slice.start, slice.stop, slice.step}))) {}

TermPtr Argument::Bool(bool flag) { return MakeTerm(flag); }
TermPtr Argument::Number(std::int64_t number) { return MakeTerm(number); }
TermPtr Argument::Number(double number) { return MakeTerm(number); }

// Python has one integer type, so a size_t is an integer like any other for as long as it fits.
TermPtr Argument::Number(std::uint64_t number) {
  return std::in_range<std::int64_t>(number) ? MakeTerm(static_cast<std::int64_t>(number)) : MakeTerm(number);
}

TermPtr Argument::List(const std::vector<Argument>& items) { return MakeTerm(Term::Sequence::kList, TermsOf(items)); }

TermPtr Argument::Trace(std::size_t parameter_count, const Body& body) {
  const internal::OpenBody open;
  std::vector<Tensor> parameters;
  while (parameters.size() < parameter_count) {
    parameters.emplace_back(MakeTerm(Term::Parameter{open.id(), static_cast<std::uint32_t>(parameters.size())}));
  }
  return MakeTerm(Term::Subgraph{open.id(), static_cast<std::uint32_t>(parameter_count)}, {TermOf(body(parameters))});
}

Expression::Expression(const Tensor& tensor) : Handle(tensor) {}
Expression::Expression(const TensorList& tensors) : Handle(tensors) {}
Expression::Expression(const Array& constant) : Handle(MakeTerm(constant)) {}
Expression::Expression(std::string_view text) : Handle(MakeTerm(Term::Text{std::string(text)})) {}

}  // namespace tensord
