#pragma once

// What one script or token category has received and spent in one node's view: the ledger's word
// on the settled blocks, and look-ups for the rest. Use all of this within one snapshot.

#include "storage/ledger/account.hpp"
#include "storage/read/account/unsettled.hpp"

namespace dovetail::query {

/// A transaction that pays the account, spends from it, or both.
struct history_entry {
  hash256 txid;
  position at;
  amount_sum received;
  amount_sum sent;
};

/// What some transactions pay to an account, and spend from it.
struct turnover {
  std::int64_t transactions = 0;
  std::int64_t outputs_paid = 0;
  amount_sum received;
  std::int64_t outputs_spent = 0;
  amount_sum sent;
};

struct account_totals {
  std::int64_t transactions = 0;
  amount_sum received;
  /// Of the spendable unspent outputs, and of those among them that hold tokens.
  amount_sum balance;
  std::int64_t coins = 0;
  amount_sum token_balance;
  std::int64_t token_coins = 0;
  /// What the mempool adds to each of the two balances, or takes from it.
  amount_sum unconfirmed;
  amount_sum token_unconfirmed;
  /// Every output that was ever paid to it, spent or not, the mempool's too. Unknown for as long as
  /// a ledger that format 2 wrote serves.
  std::optional<std::int64_t> outputs;
};

class account {
public:
  /// `view` must outlive this, and this its cursors.
  account(node_view& view, account_name name)
      : account{view, std::move(name), ledger_outline{view}} {}
  account(node_view& view, account_name name, const ledger_outline& outline);
  /// Nothing where the constructor would have to read every payment: for a quiet name, or a chain
  /// without a ledger.
  static std::optional<account> from_ledger(node_view& view, const account_name& name);
  /// The account that has every output that matches: its script's, or else its category's.
  static std::optional<account> from_ledger(node_view& view, const output_match& match);
  static account from_look_ups(node_view& view, account_name name);

  const account_totals& totals() const { return totals_; }
  /// The mempool's part of the totals.
  const turnover& unmined() const { return unmined_; }

  /// Each transaction once, in chain order and then the mempool's.
  class history_cursor {
  public:
    /// With `from`, it leaves out what comes before that position, going that way.
    history_cursor(const account& owner, direction way, std::optional<position> from = {});
    /// Valid until the next call; null at the end.
    const history_entry* next();

  private:
    const history_entry* next_settled();
    const history_entry* next_unsettled();

    direction way_;
    ledger::list_cursor<ledger::account_entry> settled_;
    std::span<const history_entry> unsettled_;
    history_entry current_;
  };

  /// The unspent outputs in the same order, with those that nodes would not let anyone spend.
  class coin_cursor {
  public:
    coin_cursor(const account& owner, direction way);
    /// Valid until the next call; null at the end.
    const coin* next();

  private:
    const coin* next_settled();
    const coin* next_unsettled();

    const account* owner_;
    direction way_;
    ledger::coin_cursor settled_;
    std::span<const coin> unsettled_;
    coin current_;
  };

private:
  static std::optional<account> from_ledger(node_view& view, const account_name& name,
                                            const ledger_outline& outline);
  account(node_view& view, account_name name, ledger::account_record settled,
          std::vector<payment> unsettled);

  storage::database* connection_;
  account_name name_;
  ledger::account_record settled_;
  // What lies above the settled block, each in rising order.
  std::vector<history_entry> entries_;
  std::vector<coin> coins_;
  std::vector<ledger::place> spent_settled_;
  account_totals totals_;
  turnover unmined_;
};

}  // namespace dovetail::query
