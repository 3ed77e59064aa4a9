#pragma once

// The JSON of the routes that the `fees` actor's figures answer.

#include <map>
#include <string>

#include "messages/mempool_rates.hpp"

namespace dovetail::esplora {

/// In satoshis per 1,000 virtual bytes.
struct fee_table {
  /// By the blocks to wait.
  std::map<std::int32_t, std::int64_t> estimates;
  /// The least that the node's mempool takes.
  std::int64_t minimum = 0;
};

/// The numbers of blocks that Esplora has estimates for.
std::vector<std::int32_t> fee_targets();

// These two need an estimate for every target. No rate is above the one for a shorter wait.
std::string fee_estimates_text(const fee_table& table);
std::string recommended_fees_text(const fee_table& table, bool in_whole_satoshis);

std::string mempool_text(const mempool_rates& rates);
/// `capacity` is the virtual bytes of a full block.
std::string projected_blocks_text(const mempool_rates& rates, std::int64_t capacity);

}  // namespace dovetail::esplora
