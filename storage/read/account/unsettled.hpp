#pragma once

// The look-ups behind an account: for what lies above the ledger's settled block, or for all of it.

#include "storage/ledger/account.hpp"
#include "storage/read/account/amount_sum.hpp"
#include "storage/read/account/ledger_outline.hpp"
#include "storage/read/coin.hpp"

namespace dovetail::query {

/// An output of the account.
struct payment {
  enum kind {
    /// The node lacks the payer, perhaps because its block is missing. Only the spend counts.
    elsewhere,
    accepted,
    /// The ledger has it as a coin, and it has been spent since.
    settled,
  };

  coin output;
  kind standing = elsewhere;
  /// The earliest place of a repeated coinbase, whose coin is at the latest.
  position paid_at;
  std::optional<node_view::spender> spender;
};

/// A copy whose outputs' spends count as history. Where blocks are missing below others, any copy
/// does: the node's own may be in one of those. Otherwise a payer that the node lacks is still to
/// come, and until it does, its spend would show money leaving that never arrived.
std::optional<transaction_copy> load_payer(node_view& view, transaction_id id);

/// Reads every transaction that pays the account, and every spender of those outputs.
std::vector<payment> all_activity(node_view& view, const account_name& name);

/// The same above the settled block, up to which `settled` is the account. Nothing in the rare case
/// that the two cannot be joined: a settled payer has come again.
std::optional<std::vector<payment>> unsettled_activity(node_view& view, const account_name& name,
                                                       const ledger::account_record& settled,
                                                       const ledger_outline& outline);

}  // namespace dovetail::query
