#include "tools/simnode/miner.hpp"

#include <doctest/doctest.h>

#include <fstream>

#include "messages/chain/script.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::simnode {
namespace {

/// The unspent outputs of a branch, which fails the test on an invalid transaction.
struct ledger {
  std::unordered_map<outpoint, transaction_output> unspent;

  ledger(const miner& chain, block_id tip) {
    for (const auto id : chain.tree()->branch(tip)) {
      check_block(chain[id].raw);
      apply(block::parse(chain[id].raw).transactions);
    }
  }

  void apply(const std::vector<transaction>& transactions) {
    for (const auto& tx : transactions) {
      outpoint point{tx.txid(), 0};
      for (const auto& output : tx.outputs) {
        unspent[point] = output;
        ++point.index;
      }
    }
    for (const auto& tx : transactions) {
      if (!tx.inputs.front().previous.is_null()) spend(tx);
    }
  }

  void spend(const transaction& tx) {
    std::int64_t fee = 0;
    std::map<hash256, std::int64_t> tokens;
    for (const auto& input : tx.inputs) {
      const auto source = unspent.extract(input.previous);
      REQUIRE_FALSE(source.empty());
      fee += source.mapped().value;
      if (const auto token = split_token(source.mapped().script).token) {
        tokens[token->category] += token->amount;
      }
    }
    for (const auto& output : tx.outputs) {
      fee -= output.value;
      const auto token = split_token(output.script).token;
      if (!token || tx.inputs.front().previous == outpoint{token->category, 0}) continue;
      REQUIRE(tokens.contains(token->category));
      tokens[token->category] -= token->amount;
    }
    REQUIRE(fee >= 0);
    for (const auto& [category, left] : tokens) REQUIRE(left == 0);
  }
};

}  // namespace

TEST_CASE("regtest chains start from the real genesis blocks") {
  for (const auto* name : {"bch-regtest", "btc-regtest", "ltc-regtest"}) {
    CHECK(miner{name}[genesis_id].hash == network_named(name).genesis);
  }
}

TEST_CASE("a seed decides the chain") {
  const auto tip_for = [](std::uint64_t seed) {
    miner chain{"bch-regtest", seed};
    return chain[chain.extend(genesis_id, 5, {.transactions = 9})].hash;
  };
  CHECK(tip_for(1) == tip_for(1));
  CHECK(tip_for(1) != tip_for(2));
}

TEST_CASE("transactions have mainnet's shape") {
  miner chain{"bch-regtest"};
  const auto last =
      chain.extend(chain.extend(genesis_id, 1, {.transactions = 3000}), 1, {.bytes = 4'000'000});
  CHECK(chain[last].raw.size() == doctest::Approx(4'000'000).epsilon(0.002));
  const auto transactions = block::parse(chain[last].raw).transactions;
  double inputs = 0;
  double outputs = 0;
  for (const auto& tx : transactions) {
    inputs += static_cast<double>(tx.inputs.size());
    outputs += static_cast<double>(tx.outputs.size());
  }
  const auto count = static_cast<double>(transactions.size());
  CHECK(inputs / count == doctest::Approx(2.0).epsilon(0.04));
  CHECK(outputs / count == doctest::Approx(2.3).epsilon(0.04));
  CHECK(4'000'000 / count == doctest::Approx(385).epsilon(0.04));
}

TEST_CASE("every branch spends only its own coins and conserves value and tokens") {
  for (const auto wanted : {features{}, features::bitcoin_cash(), features::segwit()}) {
    miner chain{"bch-regtest", 3, wanted};
    random_source random{3};
    for (int step = 0; step < 25; ++step) {
      const auto parent = static_cast<block_id>(random.below(chain.tree()->newest() + 1));
      const auto count = static_cast<std::int64_t>(random.below(3) * 12);
      const auto tip = chain.extend(parent, 3, {.transactions = count});
      CHECK(block_view{chain[tip].raw}.transaction_count() == count + 1);
      ledger{chain, tip};
    }
  }
}

TEST_CASE("loose payments conflict with no generated block, and can be mined later") {
  miner chain{"bch-regtest"};
  auto tip = chain.extend(genesis_id, 10, {.transactions = 40});
  auto waiting = chain.loose_payments(tip, 30);
  tip = chain.extend(tip, 5, {.transactions = 40});
  waiting.back() = chain.replacement(waiting.back());
  tip = chain.extend(chain.extend_with(tip, waiting), 5, {.transactions = 40});
  CHECK(ledger{chain, tip}.unspent.size() > 20);
}

TEST_CASE("the first category's authchain grows with every block, on any branch") {
  miner chain{"bch-regtest", 4, features::bitcoin_cash()};
  const auto fork = chain.extend(genesis_id, 10, {.transactions = 20});
  chain.extend(fork, 3, {.transactions = 20});
  const auto tip = chain.extend(fork, 5, {.transactions = 20});

  std::unordered_map<outpoint, hash256> spenders;
  for (const auto id : chain.tree()->branch(tip)) {
    for (const auto& tx : block::parse(chain[id].raw).transactions) {
      for (const auto& input : tx.inputs) spenders[input.previous] = tx.txid();
    }
  }
  int links = 0;
  for (outpoint head{chain.categories(tip).front(), 0}; spenders.contains(head); ++links) {
    head.hash = spenders[head];
  }
  CHECK(links == 15);
}

TEST_CASE("a tree is the same after a trip through a file") {
  miner chain{"bch-regtest"};
  const auto first = chain.extend(genesis_id, 6, {.transactions = 2});
  const auto rival = chain.extend(chain.tree()->ancestor(first, 2), 2);
  const test::scratch_directory directory;
  std::ofstream file{directory / "chain.blk", std::ios::binary};
  for (block_id id = genesis_id; id <= rival; ++id) write_block_record(file, chain[id].raw);
  file.close();

  const auto loaded = block_tree::load(directory / "chain.blk");
  CHECK((*loaded)[first].copy() == chain[first].copy());
  CHECK((*loaded)[rival].height == 4);
  CHECK(loaded->fork_point(first, rival) == 2);
}

}  // namespace dovetail::simnode
