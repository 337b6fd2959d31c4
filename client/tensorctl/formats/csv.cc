#include "client/tensorctl/formats/csv.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/csv_layout.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

// The cells of the data, in row-major order.
class Cells {
 public:
  explicit Cells(const CsvLayout& layout) : layout_(layout) {}

  std::size_t size() const { return layout_.rows.size() * layout_.columns.size(); }
  const CsvRow& row(std::size_t position) const { return layout_.rows[position / layout_.columns.size()]; }
  std::size_t column(std::size_t position) const { return layout_.columns[position % layout_.columns.size()]; }
  std::string_view operator[](std::size_t position) const { return row(position)[column(position)]; }
  std::string Place(std::size_t position) const {
    return fmt::format("line {}, column {}", row(position).line, column(position) + 1);
  }

 private:
  const CsvLayout& layout_;
};

// For a table in which every point has three digits after it. That is how most programs write fractions, so it takes a
// further sign to suspect thousands: the separator of those who write them so, or a `987` in the column of a `1.234`.
bool PointsMayGroup(const CsvLayout& layout) {
  if (layout.separator == ',' || layout.separator == ' ') return false;
  return layout.separator == ';' || std::ranges::any_of(layout.columns, [&](std::size_t column) {
           const auto has_point = [&](const CsvRow& row) { return row[column].find('.') != std::string_view::npos; };
           const auto is_whole = [&](const CsvRow& row) {
             const auto number = NumberSpelled(row[column]);
             return number && number->kind == Number::Kind::kWhole;
           };
           return std::ranges::any_of(layout.rows, has_point) && std::ranges::any_of(layout.rows, is_whole);
         });
}

// The first cell that can be read with only one mark decides for the whole table.
char FindDecimalMark(const CsvLayout& layout) {
  const Cells cells(layout);
  std::optional<std::size_t> doubtful;
  for (std::size_t position = 0; position < cells.size(); ++position) {
    const std::string_view cell = cells[position];
    if (cell.find_first_of(".,") == std::string_view::npos) continue;
    const bool with_point = NumberSpelled(cell, '.').has_value();
    const bool with_comma = NumberSpelled(cell, ',').has_value();
    if (with_point != with_comma) return with_point ? '.' : ',';
    if (with_point && (!doubtful || (cell.find(',') != std::string_view::npos &&
                                     cells[*doubtful].find(',') == std::string_view::npos))) {
      doubtful = position;
    }
  }
  if (!doubtful || (cells[*doubtful].find(',') == std::string_view::npos && !PointsMayGroup(layout))) return '.';
  Refuse("{}: {} could have a fraction or thousands; add :decimal=point or :decimal=comma to the file's name",
         cells.Place(*doubtful), Quoted(cells[*doubtful]));
}

// For a cell that is no number.
std::string Remedy(const CsvLayout& layout, std::size_t position, char decimal_mark) {
  const Cells cells(layout);
  if (IsNumber(cells[position])) {
    return fmt::format(" with the decimal {} that the table is read with; correct it, or set :decimal=",
                       decimal_mark == '.' ? "point" : "comma");
  }
  const CsvRow& row = cells.row(position);
  const CsvRow& last = layout.rows.back();
  if (&row == &layout.rows.front() && !IsNumber(last[cells.column(position)])) {
    return "; correct it, or choose the columns of numbers by adding such as :columns=1-3,5 to the file's name";
  }
  if (&row != &layout.rows.front() && &row != &last) return "; correct it";
  return fmt::format(
      "; correct it, or leave out the line by adding :lines={} to the file's name",
      &row == &last ? fmt::format("{}-{}", layout.rows.front().line, row.line - 1) : fmt::format("{}-", row.line + 1));
}

// As numpy.loadtxt has it.
Shape Squeezed(std::size_t rows, std::size_t columns) {
  Shape shape{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)};
  std::erase(shape, 1);
  return shape;
}

std::string Lines(const Array& array, std::string_view separator) {
  const std::int64_t columns = array.ndim() == 0 || array.size() == 0 ? 1 : array.size() / array.shape().front();
  std::string text;
  for (std::int64_t position = 0; position < array.size(); ++position) {
    if (array.dtype() == DType::kBool) {
      text += array.values<bool>()[position] ? "True" : "False";
    } else {
      text += SpellElement(array, position);
    }
    text += (position + 1) % columns == 0 ? "\n" : separator;
  }
  return text;
}

}  // namespace

Array ReadCsv(std::string_view text, const FileOptions& options, const Destination& destination,
              ColumnPairing& pairing) {
  if (options.member) Refuse("a table has no member '{0}'; for a column, write :columns={0}", *options.member);
  CsvLayout layout = FindLayout(text, options, destination.shape);
  pairing.Arrange(layout, options);
  const char decimal_mark = options.decimal_mark ? *options.decimal_mark : FindDecimalMark(layout);
  const Cells cells(layout);
  const auto number = [&](std::size_t position) {
    try {
      return ReadNumber(cells[position], decimal_mark, options);
    } catch (const InvalidArgumentError& error) {
      if (MeansMissing(cells[position])) throw;
      Refuse("{}{}", error.what(), Remedy(layout, position, decimal_mark));
    }
  };
  const std::size_t rows = layout.rows.size();
  const std::size_t columns = layout.columns.size();
  return ToArray({.shape = FitShape(rows, columns, destination.shape).value_or(Squeezed(rows, columns)),
                  .number = number,
                  .place = [&](std::size_t position) { return cells.Place(position); }},
                 destination);
}

std::string WriteCsv(const Array& array, char separator) {
  std::string text = Lines(array, {&separator, 1});
  if (array.ndim() < 2 || array.size() == 0) return text;
  try {
    FindLayout(text, {}, std::nullopt);
    return text;
  } catch (const InvalidArgumentError&) {
    // `1,5` could be one number, and `0,1,2` a header. With spaces they cannot, and other readers do not mind those.
    return Lines(array, std::string{separator, ' '});
  }
}

}  // namespace tensord::ctl
