#pragma once

#include "actors/serve/fair_queue.hpp"
#include "config/settings.hpp"

namespace dovetail {

/// How many clients each listener may have, so that nodes and the store always have descriptors.
struct client_quota {
  std::size_t admin = 0;
  std::size_t http = 0;
  /// For each of its listeners.
  std::size_t electrum = 0;
};

serve::queue_limits read_limits_for(const config::settings& settings);

/// Raises the process's limit on open files as far as it may, and returns it.
std::size_t raise_descriptor_limit();

client_quota share_descriptors(std::size_t limit, const config::settings& settings);

/// A warning for each protocol that `quota` leaves few clients. Throws `std::runtime_error` if it
/// leaves one none.
std::vector<std::string> quota_warnings(const client_quota& quota,
                                        const config::settings& settings);

}  // namespace dovetail
