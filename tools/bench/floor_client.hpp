#pragma once

#include <functional>

#include "messages/chain/network.hpp"

namespace dovetail::bench {

struct download_totals {
  std::int64_t blocks = 0;
  std::int64_t block_bytes = 0;
  double seconds = 0;
};

/// Downloads the whole chain of the node on this loopback port as fast as it is served, checking
/// nothing. Without `consume` it discards every block, which is the floor for any indexer.
download_totals download_chain(std::uint16_t port, const network& chain_network,
                               const std::function<void(byte_view)>& consume = {});

}  // namespace dovetail::bench
