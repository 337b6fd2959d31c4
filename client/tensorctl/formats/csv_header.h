#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "client/tensorctl/formats/csv_rows.h"

// Tells the data of a table from the titles and the header above them. To skip a row of data would go unnoticed, so the
// checks throw InvalidArgumentError whenever a row could be either.
namespace tensord::ctl {

// `doubt` follows the row's text in the message, as in "could be a header".
[[noreturn]] void RefuseDoubtful(const CsvRow& row, std::string_view doubt);
[[noreturn]] void RefuseEmptyRow(const CsvRow& row);

// How many of `rows`, none of which is empty, come before the data.
std::size_t CountHeadings(std::span<const CsvRow> rows);

// `headings` are all that was skipped above `data`, which are `width` cells wide.
void CheckHeadings(std::span<const CsvRow> headings, std::span<const CsvRow> data, std::size_t width);

// Whether it has a word in one of those columns, as no row of data does.
bool NamesAnyOf(const CsvRow& row, std::span<const std::size_t> columns);

// For a table without a header, whose `columns` may be named by numbers.
void CheckFirstRowIsData(std::span<const CsvRow> data, std::span<const std::size_t> columns, char separator);

// For a first column that the header leaves unnamed: whether it is an index as pandas and R write it, and nothing else.
void CheckIsIndex(std::span<const CsvRow> data, std::size_t column);

}  // namespace tensord::ctl
