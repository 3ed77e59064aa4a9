#include "storage/read/account/account.hpp"

#include <algorithm>

namespace dovetail::query {
namespace {

std::optional<ledger::place> ledger_place(const std::optional<position>& at) {
  if (!at) return {};
  return ledger::place{
      at->height, static_cast<std::uint32_t>(std::clamp<std::int64_t>(at->index, 0, UINT32_MAX))};
}

template <class Item>
const Item* take_one(std::span<const Item>& items, direction way) {
  if (items.empty()) return nullptr;
  const Item* taken = way == direction::forwards ? &items.front() : &items.back();
  items = items.subspan(way == direction::forwards ? 1 : 0, items.size() - 1);
  return taken;
}

/// Joins the parts that belong to one transaction, and puts the entries in order.
std::vector<history_entry> join_parts(std::vector<history_entry> parts) {
  std::ranges::sort(parts, {}, &history_entry::at);
  std::vector<history_entry> entries;
  for (const history_entry& part : parts) {
    if (entries.empty() || entries.back().at != part.at) {
      entries.push_back(part);
      continue;
    }
    entries.back().received.value += part.received.value;
    entries.back().sent.value += part.sent.value;
  }
  return entries;
}

}  // namespace

account::account(node_view& view, account_name name, const ledger_outline& outline)
    : account{[&] {
        auto found = from_ledger(view, name, outline);
        return found ? std::move(*found) : from_look_ups(view, std::move(name));
      }()} {}

account account::from_look_ups(node_view& view, account_name name) {
  auto all = all_activity(view, name);
  return {view, std::move(name), {}, std::move(all)};
}

std::optional<account> account::from_ledger(node_view& view, const account_name& name) {
  return from_ledger(view, name, ledger_outline{view});
}

std::optional<account> account::from_ledger(node_view& view, const account_name& name,
                                            const ledger_outline& outline) {
  // A script that looks like a token prefix may be filed under another.
  if (name.locking_bytecode && may_have_token(*name.locking_bytecode)) return {};
  if (outline.settled.empty()) return {};
  ledger::account_record settled =
      ledger::read_account(view.source().connection(), outline.settled, name.subject());
  if (!settled.is_whole()) return {};
  auto unsettled = unsettled_activity(view, name, settled, outline);
  if (!unsettled) return {};
  return account{view, name, std::move(settled), std::move(*unsettled)};
}

std::optional<account> account::from_ledger(node_view& view, const output_match& match) {
  if (const auto script = match.exact_script())
    return from_ledger(view, account_name::script(*script));
  return match.category ? from_ledger(view, account_name::category(*match.category)) : std::nullopt;
}

account::account(node_view& view, account_name name, ledger::account_record settled,
                 std::vector<payment> unsettled)
    : connection_{&view.source().connection()},
      name_{std::move(name)},
      settled_{std::move(settled)} {
  ledger::totals sums = settled_.sums;
  const auto count = [&](int sign, const coin& output) {
    if (output.spendable) sums.count_coin(sign, output.value, output.has_token());
  };
  std::vector<history_entry> parts;
  for (payment& each : unsettled) {
    coin& output = each.output;
    if (each.spender) parts.push_back({each.spender->txid, each.spender->at, {}, {output.value}});
    const bool arrives_unmined = each.standing == payment::accepted && !each.paid_at.mined();
    const bool leaves_unmined = each.spender && !each.spender->at.mined();
    if (output.spendable && arrives_unmined != leaves_unmined) {
      const std::int64_t change = arrives_unmined ? output.value : -output.value;
      totals_.unconfirmed += change;
      if (output.has_token()) totals_.token_unconfirmed += change;
    }
    if (arrives_unmined) {
      ++unmined_.outputs_paid;
      unmined_.received += output.value;
    }
    if (leaves_unmined && each.standing != payment::elsewhere) {
      ++unmined_.outputs_spent;
      unmined_.sent += output.value;
    }
    if (each.standing == payment::settled) {
      spent_settled_.push_back(output.place());
      count(-1, output);
    }
    if (each.standing != payment::accepted) continue;
    parts.push_back({output.point.hash, each.paid_at, {output.value}, {}});
    sums.received += output.value;
    ++sums.outputs;
    if (each.spender || is_overlong(output.output())) continue;
    count(1, output);
    coins_.push_back(std::move(output));
  }
  std::ranges::sort(spent_settled_);
  std::ranges::sort(coins_, {}, [](const coin& each) {
    return std::pair{each.at, each.point.index};
  });
  entries_ = join_parts(std::move(parts));
  unmined_.transactions = std::ranges::count(
      entries_, false, [](const history_entry& each) { return each.at.mined(); });
  totals_ = {sums.entries + std::ssize(entries_),
             {sums.received},
             {sums.balance},
             sums.coins,
             {sums.token_balance},
             sums.token_coins,
             totals_.unconfirmed,
             totals_.token_unconfirmed};
  const auto counts_outputs = [](const auto& part) { return part.of.counts_outputs; };
  if (std::ranges::all_of(settled_.parts, counts_outputs)) totals_.outputs = sums.outputs;
}

account::history_cursor::history_cursor(const account& owner, direction way,
                                        std::optional<position> from)
    : way_{way},
      settled_{*owner.connection_, owner.settled_.parts, way, ledger_place(from)},
      unsettled_{owner.entries_} {
  if (!from) return;
  const auto [low, high] = std::ranges::equal_range(unsettled_, *from, {}, &history_entry::at);
  unsettled_ = way == direction::forwards ? std::span{low, unsettled_.end()}
                                          : std::span{unsettled_.begin(), high};
}

const history_entry* account::history_cursor::next() {
  const bool settled_first = way_ == direction::forwards;
  if (const history_entry* found = settled_first ? next_settled() : next_unsettled()) return found;
  return settled_first ? next_unsettled() : next_settled();
}

const history_entry* account::history_cursor::next_settled() {
  const ledger::account_entry* entry = settled_.peek();
  if (entry == nullptr) return nullptr;
  current_ = {
      entry->txid, {entry->at.height, entry->at.transaction}, {entry->received}, {entry->sent}};
  settled_.pop();
  return &current_;
}

const history_entry* account::history_cursor::next_unsettled() {
  return take_one(unsettled_, way_);
}

account::coin_cursor::coin_cursor(const account& owner, direction way)
    : owner_{&owner},
      way_{way},
      settled_{*owner.connection_, owner.settled_.parts, way},
      unsettled_{owner.coins_} {}

const coin* account::coin_cursor::next() {
  const bool settled_first = way_ == direction::forwards;
  if (const coin* found = settled_first ? next_settled() : next_unsettled()) return found;
  return settled_first ? next_unsettled() : next_settled();
}

const coin* account::coin_cursor::next_settled() {
  while (const ledger::coin* kept = settled_.next()) {
    if (std::ranges::binary_search(owner_->spent_settled_, kept->at)) continue;
    owner_->name_.expand(*kept, current_);
    return &current_;
  }
  return nullptr;
}

const coin* account::coin_cursor::next_unsettled() { return take_one(unsettled_, way_); }

}  // namespace dovetail::query
