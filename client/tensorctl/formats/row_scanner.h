#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "client/tensorctl/formats/csv_rows.h"

namespace tensord::ctl {

struct Dialect {
  char separator;       // A space stands for any run of spaces and tabs.
  bool padded = false;  // Spaces around a cell are no part of it.
  bool quoting = true;
};

// Cuts text into rows whose cells are exactly what was written, by the rules of RFC 4180. No line is a comment.
class RowScanner {
 public:
  // `start` is the text from some line on. The cells borrow it or, if they had doubled quotes, `spare`.
  RowScanner(const Record& start, const Dialect& dialect, std::deque<std::string>& spare)
      : rest_(start.text), line_(start.line), dialect_(dialect), spare_(spare) {}

  bool done() const { return rest_.empty(); }
  Record rest() const { return {line_, rest_}; }

  // Throws InvalidArgumentError for a stray quote.
  CsvRow Next();

 private:
  std::string_view TakeCell();
  std::string_view TakeQuotedCell();
  void SkipBlanks();
  bool EndsCell(char c) const;

  std::string_view rest_;
  std::size_t line_;
  Dialect dialect_;
  std::deque<std::string>& spare_;
};

}  // namespace tensord::ctl
