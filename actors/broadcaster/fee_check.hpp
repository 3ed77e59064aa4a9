#pragma once

#include <set>

#include "config/settings.hpp"
#include "storage/read/account/amount_sum.hpp"
#include "storage/read/admission.hpp"

namespace dovetail {

/// Rule M1: works out what one transaction pays, as the values of its inputs become known, and
/// judges that by the cap. Nodes apply their own cap only to what comes by RPC.
class fee_check {
public:
  /// The nodes' default: this much per 1,000 virtual bytes, or in all on Bitcoin Cash.
  static constexpr std::int64_t default_cap = 10'000'000;

  fee_check() = default;
  fee_check(const transaction_view& transaction, chain_family family,
            const config::broadcast_settings& settings);

  /// Sorted, so that the coins of one parent are together.
  std::vector<outpoint> unvalued_coins() const { return {unvalued_.begin(), unvalued_.end()}; }
  /// One whose outputs are still needed.
  std::optional<hash256> missing_parent() const;
  void take(std::span<const query::coin_value> values);
  /// `raw` must hash to `txid`. Returns false if none of its outputs was needed.
  bool take_parent(const hash256& txid, byte_view raw);

  /// Satoshis per 1,000 virtual bytes. Nothing unless the whole fee is known.
  std::optional<std::int64_t> rate() const;
  /// Why it must not be sent at all: it is known to pay more than the cap.
  std::optional<std::string> excess() const;
  /// Why its fee is not known, and what the user can do about that.
  std::optional<std::string> doubt() const;

private:
  /// The inputs that are valued, less all outputs. The fee is at least this.
  std::int64_t known_fee() const;

  std::set<outpoint> unvalued_;
  query::amount_sum balance_;
  std::int64_t vbytes_ = 1;
  std::int64_t cap_ = 0;
  bool has_mweb_fee_ = false;
};

}  // namespace dovetail
