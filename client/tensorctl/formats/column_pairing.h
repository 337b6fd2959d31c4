#pragma once

#include <string>
#include <vector>

#include "client/tensorctl/formats/csv_layout.h"
#include "client/tensorctl/formats/file_options.h"

namespace tensord::ctl {

// Makes the tables of one command agree on the order of their columns.
class ColumnPairing {
 public:
  // Gives the columns the order of the first table that had the same names, unless `options` give them one. Throws
  // InvalidArgumentError if the names leave the pairs in doubt.
  void Arrange(CsvLayout& layout, const FileOptions& options);

 private:
  struct Earlier {
    std::vector<std::string> header;
    std::vector<std::string> choices;  // Those of `columns=`.
    std::vector<std::string> names;    // Of the columns that were read, in their order.
  };

  std::vector<Earlier> tables_;
};

}  // namespace tensord::ctl
