#include "storage/electrum/answers.hpp"

namespace dovetail::electrum {
namespace {

// About the size of one entry's JSON.
constexpr std::size_t history_entry_bytes = 97;
constexpr std::size_t coin_bytes = 130;

/// A wallet from before tokens would spend their outputs as plain coins, and so burn them.
token_filter filter_of(const served_chain& chain, const request& asked) {
  const bool hides_tokens =
      chain.terms().net.family == chain_family::bch && asked.version < version_with_tokens;
  return asked.filter.value_or(hides_tokens ? token_filter::exclude_tokens
                                            : token_filter::include_tokens);
}

template <class Number>
Number filtered(token_filter filter, Number all, Number with_tokens) {
  if (filter == token_filter::include_tokens) return all;
  return filter == token_filter::tokens_only ? with_tokens : all - with_tokens;
}

failure too_large(std::string_view what, std::int64_t most, std::string_view cure) {
  return {error_code::history_too_large,
          fmt::format("history too large: the script has over {} {}{}", most, what, cure)};
}

void write_coin(const query::coin& coin, json_text& out) {
  out.next_item() << R"({"height":)" << (coin.at.mined() ? coin.at.height : 0) << R"(,"tx_hash":)"
                  << coin.point.hash << R"(,"tx_pos":)" << coin.point.index << R"(,"value":)"
                  << coin.value;
  if (coin.may_hold_tokens) write_token_data(coin.output(), out);
  out << "}";
}

}  // namespace

void write_balance(served_chain& chain, const request& asked, json_text& out) {
  const query::account_totals totals = script_history{chain, asked.hash}.account().totals();
  const token_filter filter = filter_of(chain, asked);
  const auto balance = filtered(filter, totals.balance.value, totals.token_balance.value);
  const auto unconfirmed =
      filtered(filter, totals.unconfirmed.value, totals.token_unconfirmed.value);
  out << fmt::format(R"({{"confirmed":{},"unconfirmed":{}}})", balance - unconfirmed, unconfirmed);
}

void write_history(served_chain& chain, script_history& script, const request& asked,
                   json_text& out, const room_check& make_room) {
  const std::int64_t most = chain.terms().list_entries_max;
  const std::int64_t all = script.account().totals().transactions;
  const auto refuse = [&] {
    return too_large("transactions", most, ": ask for them in parts, by from_height and to_height");
  };
  const bool wants_mined = asked.method->action == action::history;
  if (wants_mined && asked.height.value_or(0) == 0 && !asked.to_height) {
    if (all > most) throw refuse();
    make_room(all * history_entry_bytes);
    out.make_room_for(all * history_entry_bytes + 2);
  }
  std::int64_t written = 0;
  const auto start_entry = [&](const hash256& txid, block_height height) -> json_text& {
    if (++written > most) throw refuse();
    // The length of a range is not known beforehand.
    if (written % 1'000 == 0) make_room(out.size());
    return out.next_item() << R"({"height":)" << height << R"(,"tx_hash":)" << txid;
  };
  out << "[";
  if (wants_mined) {
    script.visit_mined(asked.height.value_or(0), [&](const query::history_entry& entry) {
      if (asked.to_height && entry.at.height >= *asked.to_height) return false;
      start_entry(entry.txid, entry.at.height) << "}";
      return true;
    });
  }
  if (!asked.to_height) {
    for (const unmined_entry& entry : script.unmined()) {
      const std::int64_t fee = chain.fee_of(entry.copy);
      start_entry(entry.txid, entry.height) << R"(,"fee":)" << fee << "}";
    }
  }
  out << "]";
}

void write_unspent(served_chain& chain, const request& asked, json_text& out,
                   const room_check& make_room) {
  const script_history script{chain, asked.hash};
  const token_filter filter = filter_of(chain, asked);
  const query::account_totals& totals = script.account().totals();
  const std::int64_t count = filtered(filter, totals.coins, totals.token_coins);
  if (count > chain.terms().list_entries_max)
    throw too_large("unspent outputs", chain.terms().list_entries_max, "");
  make_room(count * coin_bytes);
  out.make_room_for(count * coin_bytes + 2);
  out << "[";
  std::vector<query::coin> unmined;
  query::account::coin_cursor coins{script.account(), query::direction::forwards};
  while (const query::coin* coin = count > 0 ? coins.next() : nullptr) {
    if (!coin->spendable || filtered<int>(filter, 1, coin->has_token()) == 0) continue;
    coin->at.mined() ? write_coin(*coin, out) : unmined.push_back(*coin);
  }
  // Their order of arrival differs from one server to the next.
  std::ranges::stable_sort(unmined, is_shown_before,
                           [](const query::coin& coin) { return coin.point.hash; });
  for (const query::coin& coin : unmined) write_coin(coin, out);
  out << "]";
}

void write_first_use(served_chain& chain, const request& asked, json_text& out) {
  script_history script{chain, asked.hash};
  std::optional<hash256> txid;
  block_ref block;
  script.visit_mined(0, [&](const query::history_entry& entry) {
    txid = entry.txid;
    block = {entry.at.height, chain.block_at(entry.at.height).value().hash};
    return false;
  });
  if (!txid && !script.unmined().empty()) txid = script.unmined().front().txid;
  if (!txid) {
    out << "null";
    return;
  }
  out << R"({"block_hash":)" << block.hash << R"(,"block_height":)" << block.height
      << R"(,"height":)" << block.height << R"(,"tx_hash":)" << *txid << "}";
}

void write_output(served_chain& chain, const request& asked, json_text& out) {
  chain.need_history();
  const outpoint point{asked.hash, static_cast<std::uint32_t>(asked.number)};
  const auto payer = chain.view().find(point.hash);
  const bool exists = payer && point.index < payer->view.outputs().size();
  const auto at = exists ? chain.view().coin_position(*payer) : query::position{};
  if (!exists || !query::is_spendable(payer->view.outputs()[point.index], at.height) ||
      chain.view().spend_of(point, payer->id)) {
    out << "null";
    return;
  }
  const output_view& output = payer->view.outputs()[point.index];
  out << R"({"value":)" << output.value << R"(,"scripthash":)"
      << sha256(split_output(output).locking_bytecode);
  if (at.mined()) out << R"(,"confirmed_height":)" << at.height;
  write_token_data(output, out);
  out << "}";
}

}  // namespace dovetail::electrum
