#include <doctest/doctest.h>
#include <fmt/format.h>

#include <ranges>

#include "fixtures.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/core/sync_reader.hpp"
#include "storage/index/index_reader.hpp"
#include "tests/support/scale.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

bool conflict(const transaction& a, const transaction& b) {
  return std::ranges::find_first_of(a.inputs, b.inputs, {}, &transaction_input::previous,
                                    &transaction_input::previous) != a.inputs.end();
}

/// One node's view, by the plainest reading of the writer's rules.
struct model_node {
  branch chain;
  std::set<block_height> linked;
  std::map<hash256, transaction> mempool;
  /// By their one input.
  std::map<outpoint, transaction> stranded;
  std::int64_t unlinked = 0;
  std::map<std::string, int> reasons{{"evicted", 0}, {"mined", 0}, {"replaced", 0}};

  void replace(const std::function<bool(const transaction&)>& doomed) {
    for (auto at = mempool.begin(); at != mempool.end();) {
      if (!doomed(at->second)) {
        ++at;
        continue;
      }
      const hash256 txid = at->first;
      mempool.erase(at);
      ++reasons["replaced"];
      replace([&](const transaction& tx) { return is_child(tx, txid); });
      at = mempool.begin();
    }
  }

  static bool is_child(const transaction& tx, const hash256& parent) {
    return tx.inputs[0].previous.hash == parent;
  }

  /// The newest first, since each is stranded by a descendant.
  void unmine(block_height fork) {
    for (const block_height height : linked | std::views::reverse) {
      if (height <= fork || mempool.empty()) break;
      for (const transaction& tx : chain[height].contents.transactions | std::views::reverse) {
        const auto depends = [&](const auto& held) { return is_child(held.second, tx.txid()); };
        if (std::ranges::any_of(mempool, depends) || std::ranges::any_of(stranded, depends))
          stranded[tx.inputs[0].previous] = tx;
      }
    }
  }

  void rule_out(const hash256& loser) {
    replace([&](const transaction& tx) { return is_child(tx, loser); });
    for (const std::uint32_t index : {0U, 1U}) {
      if (const auto child = stranded.extract({loser, index})) rule_out(child.mapped().txid());
    }
  }

  void meet_stranded(const transaction& joining) {
    const auto met = stranded.extract(joining.inputs[0].previous);
    if (met && met.mapped() != joining) rule_out(met.mapped().txid());
  }

  void link(const std::set<hash256>& stored) {
    const bool has_mempool = !mempool.empty();
    for (const test_block& each : chain) {
      if (!stored.contains(each.hash) || !linked.insert(each.height).second) continue;
      for (const transaction& mined : each.contents.transactions) {
        if (has_mempool) meet_stranded(mined);
        reasons["mined"] += static_cast<int>(mempool.erase(mined.txid()));
        replace([&](const transaction& tx) { return conflict(tx, mined); });
      }
    }
  }

  void add(const transaction& added) {
    if (mempool.contains(added.txid())) return;
    const auto rival = [&](const transaction& tx) { return conflict(tx, added); };
    for (const block_height height : linked) {
      if (std::ranges::any_of(chain[height].contents.transactions, rival)) return;
    }
    meet_stranded(added);
    replace(rival);
    mempool.emplace(added.txid(), added);
  }
};

class writer_trial {
public:
  writer_trial(std::uint64_t seed, std::filesystem::path file)
      : random_{seed}, file_{std::move(file)} {
    // Few coins, so that rivals and descendants are common.
    for (std::uint32_t tag = 0; tag < 40; ++tag) {
      const bool has_parent = tag > 5 && random_() % 2 == 0;
      pool_.push_back(payment(
          {has_parent ? outpoint{pick(pool_).txid(), tag % 2} : coin(random_() % 12)}, tag));
    }
    branches_.push_back(grown({}, 1, 0));
    reopen();
  }

  void step() {
    const auto node = static_cast<node_id>(1 + random_() % nodes_.size());
    switch (random_() % 10) {
      case 0:
        mine();
        break;
      case 1:
      case 2:
        move(node);
        break;
      case 3:
      case 4:
        save();
        break;
      case 5:
        store_->upkeep(noon + std::chrono::seconds{random_() % 6});
        break;
      case 6:
        if (file_ != ":memory:" && random_() % 3 == 0) reopen();
        break;
      default:
        change_mempool(node);
    }
    for (node_id id = 1; id <= std::ssize(nodes_); ++id) compare(id);
  }

  void finish() {
    REQUIRE(damage(store_->connection()) == "");
    for (const branch& each : branches_) {
      REQUIRE(find_block(store_->connection(), each.back().hash).has_value() ==
              stored_.contains(each.back().hash));
    }
  }

private:
  template <class T>
  const T& pick(const std::vector<T>& from) {
    return from[random_() % from.size()];
  }

  void reopen() {
    store_.reset();
    for (model_node& node : nodes_) node.stranded.clear();
    store_ = std::make_unique<writer>(file_, cramped_options());
    for (const char* name : {"a", "b"}) store_->register_node(name, "net");
  }

  /// A valid block: no conflict with its branch, and parents before children.
  void mine() {
    branch chain = pick(branches_);
    std::vector<transaction> all;
    for (const test_block& each : chain) {
      all.insert(all.end(), each.contents.transactions.begin(), each.contents.transactions.end());
    }
    const auto earlier = std::ssize(all);
    for (int attempt = 0; attempt < 5; ++attempt) {
      const transaction& tx = pick(pool_);
      const hash256 source = tx.inputs[0].previous.hash;
      if (std::ranges::any_of(all, [&](const transaction& other) { return conflict(tx, other); }))
        continue;
      if (std::ranges::count(pool_, source, &transaction::txid) >
          std::ranges::count(all, source, &transaction::txid))
        continue;
      all.push_back(tx);
    }
    grow(chain, {all.begin() + earlier, all.end()}, branches_.size());
    branches_.push_back(std::move(chain));
  }

  void move(node_id id) {
    model_node& node = nodes_[id - 1];
    const branch& target = pick(branches_);
    const auto shared =
        std::ranges::mismatch(node.chain, target, {}, &test_block::hash, &test_block::hash).in2 -
        target.begin();
    const auto fork = static_cast<block_height>(shared - 1);
    store_->commit({.chains = {follow(id, target, fork)}}, noon);
    node.unmine(fork);
    node.unlinked += static_cast<std::int64_t>(
        std::erase_if(node.linked, [&](block_height height) { return height > fork; }));
    node.chain = target;
    node.link(stored_);
  }

  void save() {
    const test_block& saved = pick(pick(branches_));
    store_->commit({.blocks = {saved.ready}}, noon);
    stored_.insert(saved.hash);
    for (model_node& node : nodes_) node.link(stored_);
  }

  void change_mempool(node_id id) {
    model_node& node = nodes_[id - 1];
    std::set<hash256> expected;
    for (const auto& [txid, tx] : node.mempool) expected.insert(txid);
    mempool_change change{id, {}, {pick(pool_).txid()}};
    for (int count = 0; count < 3; ++count) {
      const transaction& tx = pick(pool_);
      change.added.push_back(offer(tx));
      expected.insert(tx.txid());
      node.add(tx);
    }
    node.reasons["evicted"] += static_cast<int>(node.mempool.erase(change.evicted[0]));
    std::erase_if(expected, [&](const hash256& txid) { return node.mempool.contains(txid); });
    std::set<hash256> departed;
    for (const auto& each : store_->commit({.mempools = {change}}, noon).departures) {
      departed.insert(each.txids.begin(), each.txids.end());
    }
    REQUIRE((departed == expected));
  }

  void compare(node_id id) {
    const model_node& node = nodes_[id - 1];
    database& db = store_->connection();
    sync_reader reader{db};
    height_set saved;
    std::vector<block_ref> missing;
    for (const test_block& each : node.chain) {
      node.linked.contains(each.height) ? saved.insert({each.height, each.height})
                                        : missing.push_back({each.height, each.hash});
    }
    REQUIRE(to_string(store_->progress()[id - 1].saved) == to_string(saved));
    REQUIRE(to_string(reader.progress()[id - 1].saved) == to_string(saved));
    REQUIRE((reader.missing(id, {0, 1000}) == missing));
    REQUIRE(db.integer("SELECT count(*) FROM node_block_history WHERE node_internal_id = ?", id) ==
            node.unlinked);
    auto txids = reader.mempool(id);
    std::ranges::sort(txids);
    REQUIRE(std::ranges::equal(txids, node.mempool, {}, {},
                               [](const auto& held) { return held.first; }));
    for (const auto& [reason, count] : node.reasons) {
      REQUIRE(db.integer("SELECT count(*) FROM node_transaction_history WHERE node_internal_id = ? "
                         "AND reason = ?",
                         id, reason) == count);
    }
  }

  std::mt19937_64 random_;
  std::filesystem::path file_;
  std::unique_ptr<writer> store_;
  std::vector<transaction> pool_;
  std::vector<branch> branches_;
  std::set<hash256> stored_;
  std::array<model_node, 2> nodes_;
};

}  // namespace

TEST_CASE("the writer equals a naive model over rival branches, mempools, merges and restarts") {
  const scratch_directory folder;
  for (const std::uint64_t seed : seeds(24, 0)) {
    CAPTURE(seed);
    writer_trial trial{seed, seed % 8 == 0 ? folder / fmt::format("{}.db", seed) : ":memory:"};
    for (int step = 0; step < 250; ++step) trial.step();
    trial.finish();
  }
}
