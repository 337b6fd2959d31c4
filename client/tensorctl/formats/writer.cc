#include "client/tensorctl/formats/writer.h"

#include "client/tensorctl/formats/csv.h"
#include "client/tensorctl/formats/json.h"
#include "client/tensorctl/formats/npz.h"

namespace tensord::ctl {

void WriteValues(Format format, std::span<const std::string> names, std::span<const Array> values,
                 const internal::ByteSink& put) {
  switch (format) {
    case Format::kNpy:
      return internal::WriteNpy(values.front(), put);
    case Format::kNpz:
      return put(WriteNpz(names, values));
    case Format::kJson:
      return put(WriteJson(values.front()));
    case Format::kCsv:
      return put(WriteCsv(values.front(), ','));
    case Format::kTsv:
    case Format::kTxt:
      return put(WriteCsv(values.front(), '\t', /*plain=*/format == Format::kTxt));
  }
}

}  // namespace tensord::ctl
