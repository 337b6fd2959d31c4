#include "client/tensorctl/formats/csv.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/values/utf8.h"
#include "client/tensorctl/formats/column_names.h"
#include "client/tensorctl/formats/csv_layout.h"
#include "client/tensorctl/formats/text_table.h"
#include "client/tensorctl/text/parse.h"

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
  std::string_view exact(std::size_t position) const { return row(position)[column(position)]; }
  std::string_view operator[](std::size_t position) const { return Trimmed(exact(position)); }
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
    return "; correct it, or add to the file's name such as :columns=1-3,5 to choose the columns of numbers, or "
           ":dtype=string";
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

std::int64_t CellsInLine(const Array& array) {
  return array.ndim() == 0 || array.size() == 0 ? 1 : array.size() / array.shape().front();
}

// In quotes wherever a reader might take it for more, or less, than one cell.
std::string AsCell(std::string_view text) {
  const bool is_safe = !text.empty() && text.find_first_of(",;|\t\"\r\n") == std::string_view::npos &&
                       Trimmed(text) == text && !text.starts_with('#') && !text.starts_with("sep=") &&
                       !text.starts_with("\ufeff");
  if (is_safe) return std::string(text);
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string Lines(const Array& array, std::string_view separator) {
  const std::int64_t columns = CellsInLine(array);
  std::string text;
  for (std::int64_t position = 0; position < array.size(); ++position) {
    if (array.dtype() == DType::kBool) {
      text += array.values<bool>()[position] ? "True" : "False";
    } else if (array.dtype() == DType::kString) {
      text += AsCell(array.StringAt(position));
    } else {
      text += SpellElement(array, position);
    }
    text += (position + 1) % columns == 0 ? "\n" : separator;
  }
  return text;
}

std::string PlainLines(const Array& strings) {
  std::string text;
  for (std::int64_t position = 0; position < strings.size(); ++position) {
    if (strings.StringAt(position).find_first_of("\r\n") != std::string_view::npos) {
      Refuse("string {} has a line break, which a line of plain text cannot hold; write CSV or JSON", position);
    }
    text.append(strings.StringAt(position)).push_back('\n');
  }
  return text;
}

Array NumbersIn(const CsvLayout& layout, Shape shape, char decimal_mark, const FileOptions& options,
                const Destination& destination) {
  const Cells cells(layout);
  const auto number = [&](std::size_t position) {
    try {
      return ReadNumber(cells[position], decimal_mark, options);
    } catch (const InvalidArgumentError& error) {
      if (MeansMissing(cells[position])) throw;
      Refuse("{}{}", error.what(), Remedy(layout, position, decimal_mark));
    }
  };
  return ToArray({.shape = std::move(shape),
                  .number = number,
                  .place = [&](std::size_t position) { return cells.Place(position); }},
                 destination);
}

// Text in another encoding would silently miss the words of a vocabulary.
Array StringsIn(const CsvLayout& layout, Shape shape, const FileOptions& options) {
  const Cells cells(layout);
  std::vector<std::string_view> strings;
  for (std::size_t position = 0; position < cells.size(); ++position) {
    strings.push_back(cells.exact(position));
    if (options.encoding || internal::IsUtf8(strings.back())) continue;
    Refuse(
        "{}: the text is not UTF-8; add such as :encoding=windows-1252 to the file's name, or :encoding={} to keep "
        "it as it is",
        cells.Place(position), kRawBytes);
  }
  return {std::move(shape), strings};
}

Shape ShapeOf(const CsvLayout& layout, const Destination& destination) {
  const std::size_t rows = layout.rows.size();
  const std::size_t columns = layout.columns.size();
  return FitShape(rows, columns, destination.shape).value_or(Squeezed(rows, columns));
}

Array ReadNumbers(std::string_view text, const FileOptions& options, const Destination& destination,
                  ColumnPairing& pairing) {
  CsvLayout layout = FindLayout(text, options, destination.shape);
  pairing.Arrange(layout, options);
  const char decimal_mark = options.decimal_mark ? *options.decimal_mark : FindDecimalMark(layout);
  return NumbersIn(layout, ShapeOf(layout, destination), decimal_mark, options, destination);
}

std::vector<Array> ReadColumns(CsvLayout& layout, const FileOptions& options, const Destinations& destinations,
                               ColumnPairing& pairing) {
  const std::vector<Columns> assigned = AssignColumns(layout, destinations, options);
  layout.columns.clear();
  for (std::size_t i = 0; i < assigned.size(); ++i) {
    if (!destinations[i].takes_strings()) {
      layout.columns.insert(layout.columns.end(), assigned[i].begin(), assigned[i].end());
    }
  }
  const char decimal_mark = options.decimal_mark ? *options.decimal_mark : FindDecimalMark(layout);

  std::vector<Array> values;
  for (const Columns& columns : assigned) {
    const Destination& destination = destinations[values.size()];
    layout.columns = columns;
    if (columns.size() > 1 && FittingColumns(layout, destination) != columns) pairing.Arrange(layout, options);
    Shape shape = ShapeOf(layout, destination);
    if (shape.empty() && destination.shape && !destination.shape->empty()) shape = {1};  // The label of one sample.
    values.push_back(destination.takes_strings()
                         ? StringsIn(layout, std::move(shape), options)
                         : NumbersIn(layout, std::move(shape), decimal_mark, options, destination));
  }
  return values;
}

bool HasShape(const Array& value, const Shape& wanted) {
  return std::ranges::equal(value.shape(), wanted,
                            [](std::int64_t size, std::int64_t its) { return its == kUnknownSize || size == its; });
}

// Whether the header gives the only destination columns of its own.
bool NamesItsColumns(std::string_view text, bool plain, const FileOptions& options, const Destinations& destinations) {
  if (destinations[0].names.empty() || !options.columns.empty() || options.shape) return false;
  try {
    return !FittingColumns(TextTable(text, plain, options, destinations).layout(), destinations[0]).empty();
  } catch (const InvalidArgumentError&) {
    return false;
  }
}

// All of a table goes to a single destination of numbers. Only if it cannot do the names of the columns count.
std::optional<Array> ReadWhole(std::string_view text, bool plain, const FileOptions& options,
                               const Destinations& destinations, ColumnPairing& pairing) {
  const Destination& destination = destinations[0];
  if (destinations.size() > 1 || destination.takes_strings()) return std::nullopt;
  const auto has_own_columns = [&] { return NamesItsColumns(text, plain, options, destinations); };
  if (destination.beside_text && (options.chooses_by_name() || has_own_columns())) return std::nullopt;
  try {
    Array whole = ReadNumbers(text, options, destination, pairing);
    if (!destination.shape || HasShape(whole, *destination.shape) || !has_own_columns()) return whole;
  } catch (const InvalidArgumentError&) {
    if (!has_own_columns()) throw;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Array> ReadCsv(std::string_view text, bool plain, const FileOptions& options, Destinations destinations,
                           ColumnPairing& pairing) {
  if (options.member) Refuse("a table has no member '{0}'; for a column, write :columns={0}", *options.member);
  if (destinations.size() > 1 && (options.dtype || options.shape)) {
    Refuse("its columns take the dtypes and shapes of where they go; leave out :dtype= and :shape=");
  }
  if (auto whole = ReadWhole(text, plain, options, destinations, pairing)) return {*whole};
  // The only input of a text model seldom has a name that anyone chose.
  if (Destination& first = destinations.inputs.front();
      destinations.inputs.size() == 1 && first.takes_strings() && !first.names.empty()) {
    first.names.emplace_back("text");
  }
  TextTable table(text, plain, options, destinations);
  return ReadColumns(table.layout(), options, destinations, pairing);
}

std::string WriteCsv(const Array& array, char separator, bool plain) {
  const bool has_strings = array.dtype() == DType::kString;
  if (has_strings && plain && CellsInLine(array) == 1) return PlainLines(array);
  std::string text = Lines(array, {&separator, 1});
  if (has_strings || array.ndim() < 2 || array.size() == 0) return text;
  try {
    FindLayout(text, {}, std::nullopt);
    return text;
  } catch (const InvalidArgumentError&) {
    // `1,5` could be one number, and `0,1,2` a header. With spaces they cannot, and other readers do not mind those.
    return Lines(array, std::string{separator, ' '});
  }
}

}  // namespace tensord::ctl
