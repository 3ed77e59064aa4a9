#include "storage/core/schema.hpp"

#include <fmt/chrono.h>

#include "messages/release.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

std::string stored_time(std::chrono::system_clock::time_point time) {
  using namespace std::chrono;
  const auto whole = floor<seconds>(time);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(system_clock::to_time_t(whole)),
                     duration_cast<milliseconds>(time - whole).count());
}

error foreign_file(const std::string& name) {
  return {fault::foreign, fmt::format("{} is not a Dovetail database", name)};
}

void check_format(database& connection) {
  if (connection.integer("PRAGMA application_id") != application_id || connection.format() < 1) {
    throw foreign_file(connection.name());
  }
  if (connection.format() > format_version) {
    throw error{
        fault::foreign,
        fmt::format("{} has store format {}, and Dovetail {} reads up to {}: upgrade Dovetail",
                    connection.name(), connection.format(), release(), format_version)};
  }
}

}  // namespace dovetail::storage
