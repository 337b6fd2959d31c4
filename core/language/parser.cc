#include "core/language/parser.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/base/allowance.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/language/lexer.h"

namespace tensord::core {
namespace {

using Instruction = Postfix::Instruction;
using enum Instruction::Kind;

// An instruction in a vector that may be growing, and its value on the stack.
constexpr int64_t kBytesPerToken = 2 * sizeof(Instruction) + sizeof(Argument);

bool IsMethod(std::string_view name) { return name == "reshape" || name == "squeeze"; }

bool IsDecorator(std::string_view name) { return name.substr(name.rfind('.') + 1) == "custom_gradient"; }

std::string_view KeywordAdvice(std::string_view keyword) {
  if (keyword == "and" || keyword == "or" || keyword == "not") return "a tensor has no truth value, so use &, | and ~";
  if (keyword == "if" || keyword == "else") return "a tensor has no truth value, so use where(condition, a, b) or cond";
  if (keyword == "for" || keyword == "in") return "a tensor is not a sequence, so use subscripts";
  return "only operators, subscripts and calls of ops are";
}

// Precedence climbing, with one token of lookahead beyond the current one.
class Parser {
 public:
  Parser(std::string_view text, const Resources& resources)
      : lexer_(text), resources_(resources), code_{.charge = Charge(resources.memory)} {
    Advance();
    Advance();
  }

  Postfix Run() && {
    if (token_.kind == Token::Kind::kEnd) Fail("the expression is empty");
    ParseSequence("", &Parser::ParseExpression, kTuple);
    return std::move(code_);
  }

 private:
  // Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser) : depth_(parser.depth_) {
      if (++depth_ > kMaxNesting) {
        parser.Fail(fmt::format("the text nests more than {} deep; define its parts under names", kMaxNesting));
      }
    }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  [[noreturn]] void Fail(std::string_view message) const {
    throw InvalidArgument("{}: {}", Column(token_.column), message);
  }

  [[noreturn]] void Expected(std::string_view what) const {
    if (token_.kind == Token::Kind::kKeyword && token_.text != "lambda") {
      Fail(fmt::format("'{}' is not part of the language; {}", token_.text, KeywordAdvice(token_.text)));
    }
    Fail(fmt::format("expected {}, but found {}", what,
                     token_.kind == Token::Kind::kEnd ? "the end" : Quoted(token_.text)));
  }

  Token Advance() {
    resources_.cancellation.CheckAtTimes(tokens_++);
    code_.charge.Grow(kBytesPerToken + std::ssize(next_.text));
    return std::exchange(token_, std::exchange(next_, lexer_.Next()));
  }

  bool Accept(std::string_view punctuation) {
    if (!token_.Is(punctuation)) return false;
    Advance();
    return true;
  }

  // An empty `close` stands for the end of the text.
  bool At(std::string_view close) const { return close.empty() ? token_.kind == Token::Kind::kEnd : token_.Is(close); }

  void Emit(Instruction instruction) { code_.instructions.push_back(std::move(instruction)); }

  struct Items {
    size_t count = 0;
    bool has_comma = false;
  };

  // Items with commas between and perhaps after them, and then `close`.
  Items ParseItems(std::string_view close, FunctionRef<void()> parse_item) {
    Items items;
    while (!At(close)) {
      parse_item();
      ++items.count;
      if (!Accept(",")) break;
      items.has_comma = true;
    }
    if (!At(close)) Expected(close.empty() ? "an operator or the end" : fmt::format("an operator, ',' or '{}'", close));
    Advance();
    return items;
  }

  // A list or a tuple; but one item in a tuple's place, with no comma, is just that item.
  void ParseSequence(std::string_view close, void (Parser::*parse_item)(), Instruction::Kind kind) {
    const size_t column = token_.column;
    const Items items = ParseItems(close, [&] { (this->*parse_item)(); });
    if (kind == kList || items.count != 1 || items.has_comma) Emit({kind, column, items.count});
  }

  const OperatorSyntax* CurrentOperator(bool unary) const {
    if (token_.kind != Token::Kind::kPunctuation) return nullptr;
    const auto* found = std::ranges::find_if(kOperators, [&](const OperatorSyntax& syntax) {
      return (syntax.precedence == Precedence::kUnary) == unary && syntax.symbol == token_.text;
    });
    return found == kOperators.end() ? nullptr : found;
  }

  void ParseExpression() {
    if (token_.kind == Token::Kind::kKeyword && token_.text == "lambda") return ParseLambda();
    ParseAtLeast(Precedence::kComparison);
  }

  void ParseLambda() {
    const Nested nested(*this);
    Instruction lambda{kLambda, Advance().column};
    std::unordered_set<std::string_view> seen;
    while (!Accept(":")) {
      if (token_.kind != Token::Kind::kName) Expected("the name of a parameter or ':'");
      if (!seen.insert(token_.text).second) Fail(fmt::format("the parameter {} is listed twice", Quoted(token_.text)));
      lambda.keywords.emplace_back(Advance().text);
      if (!Accept(",") && !token_.Is(":")) Expected("',' or ':'");
    }
    const size_t position = code_.instructions.size();
    Emit(std::move(lambda));
    ParseExpression();
    code_.instructions[position].body_length = code_.instructions.size() - position - 1;
  }

  void ParseAtLeast(Precedence loosest) {
    ParseOperand();
    bool compared = false;
    for (const OperatorSyntax* syntax = nullptr;
         (syntax = CurrentOperator(false)) != nullptr && syntax->precedence >= loosest;) {
      if (syntax->precedence == Precedence::kComparison && std::exchange(compared, true)) {
        Fail("comparisons cannot be chained, since a tensor has no truth value; write (a < b) & (b < c)");
      }
      const size_t column = Advance().column;
      if (syntax->precedence == Precedence::kPower) {
        const Nested nested(*this);
        ParseAtLeast(Precedence::kPower);
      } else {
        ParseAtLeast(static_cast<Precedence>(static_cast<int>(syntax->precedence) + 1));
      }
      Emit({.kind = kOperator, .column = column, .operands = 2, .syntax = syntax});
    }
  }

  void ParseOperand() {
    if (const OperatorSyntax* syntax = CurrentOperator(true)) {
      const Nested nested(*this);
      const size_t column = Advance().column;
      ParseAtLeast(Precedence::kPower);
      Emit({.kind = kOperator, .column = column, .operands = 1, .syntax = syntax});
      return;
    }
    ParseAtom();
    while (token_.Is("[") || token_.Is(".")) {
      if (token_.Is("[")) {
        ParseSubscript();
        if (token_.Is("(")) ParseCall("ops.__call__", token_.column, 1);
      } else {
        ParseMethodCall();
      }
    }
  }

  void ParseAtom() {
    if (token_.kind == Token::Kind::kLiteral) {
      Token literal = Advance();
      Emit({.kind = kLiteral, .column = literal.column, .literal = std::move(literal.literal)});
    } else if (token_.kind == Token::Kind::kName) {
      ParseNameOrCall();
    } else if (token_.Is("(") || token_.Is("[")) {
      const Nested nested(*this);
      const bool is_list = Advance().Is("[");
      ParseSequence(is_list ? "]" : ")", &Parser::ParseExpression, is_list ? kList : kTuple);
    } else {
      Expected("a name, a number or a bracket");
    }
  }

  // `image.resize(...)` calls an op and `image.reshape(...)` a method, whatever else `image` may name.
  void ParseNameOrCall() {
    const size_t column = token_.column;
    std::string name(Advance().text);
    const bool module = name == "ops" || name == "keras";
    while (token_.Is(".") && next_.kind == Token::Kind::kName && (module || !IsMethod(next_.text))) {
      Advance();
      name.append(".").append(Advance().text);
    }
    if (token_.Is("(")) {
      ParseCall(name, column, 0);
      if (token_.Is("(") && IsDecorator(name)) ParseDecoratedCall();
    } else if (name.find('.') == std::string::npos) {
      Emit({.kind = kName, .column = column, .name = std::move(name)});
    } else {
      throw InvalidArgument("{}: attributes such as {} are not part of the language; use an op instead", Column(column),
                            Quoted(name));
    }
  }

  // `decorator(f)(x)` is `decorator(f, x)`.
  void ParseDecoratedCall() {
    const Instruction decorator = std::move(code_.instructions.back());
    code_.instructions.pop_back();
    ParseCall(decorator.name, decorator.column, decorator.operands);
  }

  void ParseMethodCall() {
    Advance();
    if (token_.kind != Token::Kind::kName || !IsMethod(token_.text) || !next_.Is("(")) {
      Fail("a tensor has only the methods reshape() and squeeze(); use an op instead");
    }
    const Token method = Advance();
    ParseCall(fmt::format("ops.{}", method.text), method.column, 1);
  }

  // `given` operands are already on the stack.
  void ParseCall(std::string name, size_t column, size_t given) {
    const Nested nested(*this);
    Advance();
    std::vector<std::string> keywords;
    const Items items = ParseItems(")", [&] {
      if (token_.kind == Token::Kind::kName && next_.Is("=")) {
        keywords.emplace_back(Advance().text);
        Advance();
      } else if (!keywords.empty()) {
        Fail("a positional argument cannot follow a keyword argument; move it forward");
      }
      ParseExpression();
    });
    Emit({.kind = kCall,
          .column = column,
          .operands = given + items.count,
          .name = std::move(name),
          .keywords = std::move(keywords)});
  }

  void ParseSubscript() {
    const Nested nested(*this);
    const size_t column = Advance().column;
    if (token_.Is("]")) Expected("an index or a slice");
    ParseSequence("]", &Parser::ParseIndex, kTuple);
    Emit({kSubscript, column, 2});
  }

  void ParseIndex() {
    const size_t column = token_.column;
    const auto parse_bound = [&](bool present) {
      if (present && !token_.Is(":") && !token_.Is(",") && !token_.Is("]")) return ParseExpression();
      Emit({kLiteral, column});
    };
    if (token_.Is(",")) Expected("an index or a slice");
    parse_bound(true);
    if (!Accept(":")) return;
    parse_bound(true);
    parse_bound(Accept(":"));
    Emit({kSlice, column, 3});
  }

  Lexer lexer_;
  Resources resources_;
  Postfix code_;
  Token token_;
  Token next_;
  size_t tokens_ = 0;
  int depth_ = 0;
};

}  // namespace

Postfix Parse(std::string_view text, const Resources& resources) {
  if (resources.allowance != nullptr) resources.allowance->CheckText(text);
  return Parser(text, resources).Run();
}

}  // namespace tensord::core
