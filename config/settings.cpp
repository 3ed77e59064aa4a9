#include "config/settings.hpp"

#include <fmt/format.h>

namespace dovetail::config {

std::string to_string(const endpoint& address) {
  if (address.host.find(':') == std::string::npos) {
    return fmt::format("{}:{}", address.host, address.port);
  }
  return fmt::format("[{}]:{}", address.host, address.port);
}

}  // namespace dovetail::config
