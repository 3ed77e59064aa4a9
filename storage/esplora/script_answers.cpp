#include "storage/esplora/transaction_writer.hpp"
#include "storage/follow/served_script.hpp"

namespace dovetail::esplora {
namespace {

/// An account lists no output of a script that is too long to run, as if they had all been spent.
bool is_too_long_to_spend(answer& to, const query::account& whole) {
  if (whole.totals().coins > 0) return false;
  query::account::history_cursor entries{whole, query::direction::backwards};
  const query::history_entry* newest = entries.next();
  if (newest == nullptr || newest->sent.value > 0) return false;
  const query::transaction_copy payer = transaction_writer{to}.load(newest->at);
  const auto paid = payer.view.outputs_paying(to.asked.scripts.front());
  return !paid.empty() && query::is_overlong(payer.view.outputs()[paid.front()]);
}

/// The chain's part of the totals.
query::turnover mined_turnover(answer& to, const query::account& whole) {
  const query::account_totals& totals = whole.totals();
  const query::turnover& unmined = whole.unmined();
  // A ledger of format 2 has not counted the outputs.
  if (!totals.outputs) {
    const auto name = query::account_name::script_hash(to.asked.scripts.front());
    return mined_turnover(to, query::account::from_look_ups(to.chain.view(), name));
  }
  query::turnover mined{totals.transactions - unmined.transactions,
                        *totals.outputs - unmined.outputs_paid,
                        {totals.received.value - unmined.received.value}};
  query::account::history_cursor oldest{whole, query::direction::forwards};
  if (const query::history_entry* first = oldest.next();
      first != nullptr && first->at.height == 0) {
    --mined.transactions;
    --mined.outputs_paid;
    mined.received.value -= first->received.value;
  }
  if (is_too_long_to_spend(to, whole)) return mined;
  mined.outputs_spent =
      mined.outputs_paid + unmined.outputs_paid - unmined.outputs_spent - totals.coins;
  mined.sent.value =
      mined.received.value + unmined.received.value - unmined.sent.value - totals.balance.value;
  return mined;
}

void write_turnover(const query::turnover& sums, json_text& out) {
  out << R"({"funded_txo_count":)" << sums.outputs_paid;
  write_sum("funded_txo_sum", sums.received, out);
  out << R"(,"spent_txo_count":)" << sums.outputs_spent;
  write_sum("spent_txo_sum", sums.sent, out);
  out << R"(,"tx_count":)" << sums.transactions << "}";
}

}  // namespace

void write_script_totals(answer& to) {
  const served_script script{to.chain, to.asked.scripts.front()};
  to.out << "{" << json_string{to.asked.script_key} << ":" << json_string{to.asked.script_text};
  write_turnover(script.is_data() ? query::turnover{} : mined_turnover(to, script.account()),
                 to.out << R"(,"chain_stats":)");
  write_turnover(script.is_data() ? query::turnover{} : script.account().unmined(),
                 to.out << R"(,"mempool_stats":)");
  to.out << "}";
}

void write_unspent(answer& to) {
  // About the size of one mined coin's JSON.
  constexpr std::size_t coin_bytes = 250;
  const served_script script{to.chain, to.asked.scripts.front()};
  const auto count = static_cast<std::size_t>(script.account().totals().coins);
  if (count > limits::unspent_outputs) {
    throw refusal{
        400,
        fmt::format("Too many unspent transaction outputs: the script has {}, and the limit is {}",
                    count, limits::unspent_outputs)};
  }
  to.out.make_room_for(count * coin_bytes + 2);
  to.out << "[";
  transaction_writer writer{to};
  query::account::coin_cursor coins{script.account(), query::direction::forwards};
  while (const query::coin* coin = count > 0 ? coins.next() : nullptr) {
    if (!coin->spendable) continue;
    to.out.next_item() << R"({"txid":)" << coin->point.hash << R"(,"vout":)" << coin->point.index
                       << R"(,"status":)";
    writer.write_status(coin->at);
    to.out << R"(,"value":)" << coin->value;
    write_token_data(coin->output(), to.out);
    to.out << "}";
  }
  to.out << "]";
}

}  // namespace dovetail::esplora
