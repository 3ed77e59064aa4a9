#pragma once

// A mempool by fee rate. Sizes are virtual bytes, which are plain bytes on Bitcoin Cash.

#include <cstdint>
#include <vector>

namespace dovetail {

struct fee_bin {
  /// Satoshis per 1,000 bytes. Its transactions pay this, or under 1% or 10 satoshis more.
  std::int64_t rate = 0;
  std::int64_t vbytes = 0;
  std::int64_t transactions = 0;
  /// What they pay in all, exactly, and their size with witnesses.
  std::int64_t fees = 0;
  std::int64_t bytes = 0;
  friend bool operator==(const fee_bin&, const fee_bin&) = default;
};

struct mempool_rates {
  /// Rates fall strictly, and no bin is empty.
  std::vector<fee_bin> bins;
  /// Those in no bin, since a parent is not stored or has not been looked up yet.
  std::int64_t unpriced_transactions = 0;
  std::int64_t unpriced_vbytes = 0;
};

/// A few fees are always unknown for a moment. This is when enough are to mislead a wallet.
bool lacks_many_fees(const mempool_rates& rates);

/// The `rate` of the bin for a transaction: its own, cut to three digits and to a multiple of 10.
std::int64_t bin_rate(std::int64_t fee, std::int64_t vbytes);

/// Electrum's coarser bins, each with the lowest rate in it. The first closes at 30,000 bytes, and
/// each later one at a tenth more. Electrum wants rates per byte: a thousandth of these.
std::vector<fee_bin> electrum_histogram(const mempool_rates& rates);

}  // namespace dovetail
