#pragma once

namespace tensord::server {

// What this process takes from the system. A figure that the system does not tell is 0.
struct ProcessUsage {
  double cpu_seconds = 0;
  double resident_bytes = 0;
  double virtual_bytes = 0;
  double open_descriptors = 0;
  double most_descriptors = 0;
  double start_time = 0;  // In seconds since 1970.
};

ProcessUsage ReadProcessUsage();

}  // namespace tensord::server
