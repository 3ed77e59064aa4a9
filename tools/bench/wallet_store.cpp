#include "tools/bench/wallet_store.hpp"

#include <fmt/format.h>

#include <deque>

#include "messages/wallet/wallet.hpp"

namespace dovetail::bench {
namespace {

constexpr const char* wallet_network = "btc-regtest";
/// The account of BIP49's test vector.
constexpr std::string_view published_key =
    "upub5EFU65HtV5TeiSHmZZm7FUffBGy8UKeqp7vw43jYbvZPpoVsgU93oac7Wk3u6moKegAEWtGNF8DehrnHtv21XXEMYR"
    "UocHqguyjknFHYfgY";
constexpr std::int64_t payment_satoshis = 1'000'000;
constexpr std::int64_t purchase_satoshis = 400'000;
constexpr std::int64_t planted_fee_satoshis = 1'000;

/// Makes one wallet's transactions, spread evenly over the blocks from the third on.
class wallet_planter {
public:
  wallet_planter(planted_wallet planted, int blocks)
      : planted_{planted},
        blocks_{blocks},
        chains_{wallet::read_wallet(planted.descriptor(), simnode::network_named(wallet_network))},
        random_{planted.account} {}

  void add_to(std::vector<simnode::raw_transaction>& block, block_height height) {
    const auto due = [&](std::int64_t total, block_height by) {
      return total * std::clamp(by - 2, 0, blocks_ - 2) / (blocks_ - 2);
    };
    for (; paid_ < due(planted_.receiving, height); ++paid_) {
      move(funds_,
           {{payment_satoshis, chains_[0].script_at(paid_)},
            to_stranger(payment_satoshis - planted_fee_satoshis)},
           block);
      coins_.push_back({block.back().txid, 0});
    }
    for (; spent_ < std::min<std::int64_t>(due(planted_.change, height), paid_); ++spent_) {
      move(coins_,
           {to_stranger(purchase_satoshis),
            {payment_satoshis - purchase_satoshis - planted_fee_satoshis,
             chains_[1].script_at(spent_)}},
           block);
    }
    // The customers of the next block get their coins, whose own source is in no block.
    while (paid_ + std::ssize(funds_) < due(planted_.receiving, height + 1)) {
      std::deque<outpoint> nowhere{{sha256(to_stranger(0).script), 0}};
      // Esplora cannot describe such a transaction, so all pay one script that is never sampled.
      move(nowhere, {{2 * payment_satoshis, simnode::address_script(UINT64_MAX)}}, block);
      funds_.push_back({block.back().txid, 0});
    }
  }

private:
  transaction_output to_stranger(std::int64_t value) {
    return {value, simnode::address_script(random_.next())};
  }

  void move(std::deque<outpoint>& from, std::vector<transaction_output> outputs,
            std::vector<simnode::raw_transaction>& block) {
    bytes signature_and_key(107);
    random_.fill(signature_and_key);
    block.emplace_back(
        transaction{.inputs = {{from.front(), signature_and_key}}, .outputs = std::move(outputs)});
    from.pop_front();
  }

  planted_wallet planted_;
  int blocks_;
  std::vector<wallet::script_chain> chains_;
  simnode::random_source random_;
  std::deque<outpoint> funds_;
  std::deque<outpoint> coins_;
  std::uint32_t paid_ = 0;
  std::uint32_t spent_ = 0;
};

chain_recipe wallets_recipe(const options& settings) {
  chain_recipe recipe = chain_recipe::mainnet_shape(settings.large);
  recipe.name = "planted-wallets";
  recipe.features = {.op_return = true};
  recipe.extras = [planters = std::array{wallet_planter{shop_wallet, recipe.blocks},
                                         wallet_planter{exchange_wallet(settings), recipe.blocks}}](
                      block_height height) mutable {
    std::vector<simnode::raw_transaction> made;
    for (wallet_planter& each : planters) each.add_to(made, height);
    return made;
  };
  return recipe;
}

}  // namespace

std::int64_t planted_wallet::balance_satoshis() const {
  return receiving * payment_satoshis - change * (purchase_satoshis + planted_fee_satoshis);
}

std::string planted_wallet::descriptor(std::string_view chain) const {
  const auto key =
      wallet::extended_key::parse(published_key, simnode::network_named(wallet_network));
  return fmt::format("wpkh({}/{}/*)", key.child(2 + account).text(), chain);
}

planted_wallet exchange_wallet(const options& settings) {
  const std::int64_t used = std::clamp<std::int64_t>(settings.large / 100, 5'000, 100'000);
  return {1, used * 3 / 5, used * 2 / 5};
}

wallet_store::wallet_store(context& bench)
    : tree{bench.chain(wallets_recipe(bench.settings()))},
      node{simnode::network_named(wallet_network), tree, tree->newest()},
      database{bench.settings().cache /
               fmt::format("planted-wallets-{}.db", bench.settings().large)} {
  // This takes up a sync that was cut short, and ends at once on a store that is settled.
  rig::sync(database, {node_argument()}, {"--until-settled"}, std::chrono::hours{1});
}

}  // namespace dovetail::bench
