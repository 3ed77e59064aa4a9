#include "tests/storage/query/random_history.hpp"

#include "messages/chain/script.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {
namespace {

void apply_to(std::set<outpoint>& coins, const transaction& applied) {
  for (const auto& input : applied.inputs) coins.erase(input.previous);
  const hash256 txid = applied.txid();
  for (std::uint32_t index = 0; index < applied.outputs.size(); ++index)
    coins.insert({txid, index});
}

}  // namespace

const std::vector<bytes>& random_history::scripts() {
  static const std::vector<bytes> all = [] {
    bytes twin(32, 7);
    twin.back() = 8;
    return std::vector<bytes>{owner(1),
                              owner(1),
                              owner(1),
                              owner(2),
                              owner(3),
                              p2sh_script(bytes(20, 1)),
                              p2sh_script(bytes(32, 7)),
                              p2sh_script(twin),
                              hex(""),
                              hex("6a"),
                              hex("6a00"),
                              hex("6a0442434d52"),
                              hex("6a04ffffffff"),
                              hex("6a05"),
                              hex("76a914"),
                              hex("ffff"),
                              bytes(17, 0x6a),
                              bytes(18, 0x6a)};
  }();
  return all;
}

const std::vector<bytes>& random_history::commitments() {
  static const std::vector<bytes> all{{}, {0}, {1}, bytes(40, 1)};
  return all;
}

random_history::random_history(std::uint64_t seed, bool is_varied)
    : random_{seed},
      is_prompt_{seed % 2 == 0},
      is_varied_{is_varied},
      store{node_count, random_options()} {
  transactions = store.blocks[query_fixture::genesis].content.transactions;
}

storage::writer_options random_history::random_options() {
  storage::writer_options options;
  options.keep_blocks = below(is_prompt_ ? 8 : 3) == 0 ? 6 : 0;
  options.key_bits = below(is_prompt_ ? 2 : 4) == 0 ? 64 : static_cast<int>(1 + below(5));
  options.merge_runs = 3;
  options.step_entries = 40;
  return options;
}

random_history::coin_set random_history::coins_after(const std::vector<int>& branch) const {
  coin_set coins;
  coin_set spent;
  for (const int index : branch) {
    for (const auto& each : store.blocks[index].content.transactions) {
      apply_to(coins, each);
      for (const auto& input : each.inputs) spent.insert(input.previous);
    }
  }
  // A spender may come before its source, or before a repeat of it.
  for (const auto& point : spent) coins.erase(point);
  return coins;
}

std::vector<transaction_output> random_history::random_outputs(const std::vector<outpoint>& spent) {
  std::optional<hash256> category;
  if (!spent.empty() && spent[0].index == 0 && categories.size() < 4 && below(2) == 0) {
    category = categories.emplace_back(spent[0].hash);
  } else if (!categories.empty() && below(3) == 0) {
    category = any_of(categories);
  }
  std::vector<transaction_output> outputs(1 + below(4));
  for (auto& output : outputs) {
    output = {static_cast<std::int64_t>(below(1000)), any_of(scripts())};
    if (!category || below(4) == 0) continue;
    token_view token{*category, static_cast<std::int64_t>(below(3))};
    if (token.amount == 0 || below(2) == 0) {
      token.capability = static_cast<nft_capability>(below(3));
      token.commitment = any_of(commitments());
    }
    output.script = encode_token_output(token, output.script);
  }
  return outputs;
}

std::optional<transaction> random_history::next_transaction(coin_set& coins) {
  if (coins.empty()) return {};
  const auto fits = [&](const transaction& known) {
    return std::ranges::all_of(known.inputs, [&](const transaction_input& input) {
      return coins.contains(input.previous);
    });
  };
  auto chosen = below(2) == 0 ? std::ranges::find_if(transactions, fits) : transactions.end();
  if (chosen == transactions.end()) {
    coin_set picked;
    for (std::size_t count = 1 + below(3); count > 0; --count) {
      picked.insert(*std::next(coins.begin(), static_cast<std::ptrdiff_t>(below(coins.size()))));
    }
    const std::vector<outpoint> spent{picked.begin(), picked.end()};
    chosen = transactions.insert(transactions.end(), spending(spent, random_outputs(spent)));
    for (auto& input : chosen->inputs) {
      for (std::size_t items = is_varied_ ? below(3) : 0; items > 0; --items) {
        input.witness.push_back(any_of(scripts()));
      }
    }
  }
  apply_to(coins, *chosen);
  return *chosen;
}

void random_history::grow() {
  const auto node = static_cast<node_id>(1 + below(node_count));
  auto branch = store.chain(node);
  if (below(4) == 0) branch.resize(branch.size() - below(std::min<std::size_t>(branch.size(), 4)));
  coin_set coins = coins_after(branch);
  std::vector<transaction> content;
  for (std::size_t count = below(6); count > 0; --count) {
    if (auto next = next_transaction(coins)) content.push_back(std::move(*next));
  }
  // Children may come before their parents, as they do on Bitcoin Cash.
  std::shuffle(content.begin(), content.end(), random_);
  if (below(6) == 0) {
    content.insert(content.begin(), store.blocks[any_of(branch)].content.transactions[0]);
  } else {
    transactions.push_back(coinbase(static_cast<std::uint32_t>(random_()), random_outputs({})));
    content.insert(content.begin(), transactions.back());
  }
  unsaved_.push_back(store.make(branch.back(), std::move(content)));
  if (is_varied_) {
    made_block& made = store.blocks.back();
    made.content.header.nonce = made.content.header.timestamp;
    made.content.header.timestamp -= static_cast<std::uint32_t>(below(8));
    made.hash = made.content.hash();
  }
  store.follow(node, unsaved_.back());
}

void random_history::change_mempool() {
  const auto node = static_cast<node_id>(1 + below(node_count));
  const auto held = store.source.mempool(node);
  if (!held.empty() && below(5) == 0)
    return store.commit({.mempools = {{node, {}, {any_of(held)}}}});
  coin_set coins = coins_after(store.chain(node));
  // Leaving the mempool out makes replacements.
  const bool builds_on_mempool = below(3) > 0;
  for (const auto& known : transactions) {
    if (builds_on_mempool && std::ranges::count(held, known.txid()) > 0) apply_to(coins, known);
  }
  if (const auto added = next_transaction(coins)) store.add_to_mempool(*added, node);
}

void random_history::work_on_ledger() {
  if (below(6) == 0) ledger.crash();
  for (std::size_t steps = below(4) == 0 ? 1000 : below(12); steps > 0 && ledger.step();) --steps;
}

void random_history::step() {
  if (below(2) == 0) work_on_ledger();
  const std::size_t choice = is_prompt_ && !unsaved_.empty() && below(3) > 0 ? 5 : below(20);
  if (choice < 5) {
    grow();
  } else if (choice < 12 && !unsaved_.empty()) {
    std::swap(unsaved_[below(unsaved_.size())], unsaved_.back());
    store.save(unsaved_.back());
    unsaved_.pop_back();
  } else if (choice < 14) {
    const auto leader = static_cast<node_id>(1 + below(node_count));
    store.follow(static_cast<node_id>(1 + below(node_count)), store.chain(leader).back());
  } else if (choice < 17) {
    change_mempool();
  } else {
    for (std::size_t steps = 1 + below(4); steps > 0; --steps) store.upkeep();
  }
}

}  // namespace dovetail::test
