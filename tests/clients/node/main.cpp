// A simulated regtest node for the clients' tests: `simulated_node NETWORK`. It prints its --node
// argument, and then a line for each of these on standard input:
//
//   pay ADDRESS SATOSHIS   the txid of a new mempool transaction, whose output 0 pays that
//   mint ADDRESS TOKENS    a token category, after such a transaction has paid that many of it
//   mine COUNT             the new tip's hash; the first block takes the whole mempool
//   undo                   the same, after two empty blocks have replaced the last one
//   contest TXID           the txid of a refused double spend, which makes a proof on Bitcoin Cash
//   graft FILE             the new tip's hash, after that block has been given the tip as its
//   parent mempool                its txids

#include <fmt/format.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "messages/chain/address.hpp"
#include "messages/chain/token.hpp"
#include "tools/simnode/miner.hpp"
#include "tools/simnode/server.hpp"

namespace dovetail::simnode {
namespace {

constexpr std::uint32_t faucet_coins = 500;
constexpr std::int64_t faucet_coin_satoshis = 1'000'000'000;
constexpr std::int64_t fee_satoshis = 1'000;

class console {
public:
  explicit console(const std::string& network_name)
      : chain_{network_name},
        server_{network_named(network_name),
                chain_.tree(),
                first_blocks(),
                {.whitelisted = true, .readmits_transactions = true, .judges_transactions = true}} {
  }

  std::string node_argument() const { return server_.node_argument("simulated"); }

  std::string obey(const std::string& line) {
    std::istringstream words{line};
    std::string verb;
    std::string first;
    std::string second;
    words >> verb >> first >> second;
    return server_.with([&](node& core) {
      if (verb == "pay") return pay(core, {std::stoll(second), script_of(core, first)});
      if (verb == "mint") return mint(core, first, std::stoll(second));
      if (verb == "mine") return mine(core, std::stoi(first));
      if (verb == "undo") return move_tip(core, chain_.extend(chain_[core.tip()].parent, 2));
      if (verb == "contest") return contest(core, hash256::parse(first).value());
      if (verb == "graft") return graft(core, line.substr(verb.size() + 1));
      if (verb != "mempool") throw std::invalid_argument{"unknown command: " + line};
      std::string txids;
      for (const hash256& txid : core.pool().txids()) txids += txid.hex() + ' ';
      return txids;
    });
  }

private:
  /// Wallets hold a coinbase back for 100 blocks.
  block_id first_blocks() {
    return chain_.extend(chain_.extend_exactly(genesis_id, {&faucet_, 1}), 110);
  }

  static bytes script_of(node& core, const std::string& address) {
    return address_to_script(address, core.chain_network());
  }

  std::string mint(node& core, const std::string& address, std::int64_t tokens) {
    const token_view minted{.category = faucet_.txid, .amount = tokens};
    pay(core, {fee_satoshis, encode_token_output(minted, script_of(core, address))});
    return minted.category.hex();
  }

  std::string pay(node& core, const transaction_output& paid) {
    // A signature and a key, as far as the node looks.
    bytes unlocking(100, 1);
    unlocking[0] = 65;
    unlocking[66] = 33;
    const raw_transaction payment = transaction{
        .inputs = {{{faucet_.txid, coins_spent_++}, unlocking}},
        .outputs = {paid, {faucet_coin_satoshis - paid.value - fee_satoshis, address_script(0)}}};
    if (!core.offer(payment, sender::rpc).accepted) throw std::runtime_error{"cannot pay that"};
    return payment.txid.hex();
  }

  std::string mine(node& core, int count) {
    return move_tip(
        core, chain_.extend(chain_.extend_with(core.tip(), core.pool().transactions()), count - 1));
  }

  std::string graft(node& core, const std::string& file) {
    std::ifstream saved{file, std::ios::binary};
    const bytes raw(std::istreambuf_iterator<char>{saved}, {});
    block grafted = block::parse(raw);
    grafted.header.previous = chain_[core.tip()].hash;
    return move_tip(core, chain_.tree()->add(grafted.serialize()));
  }

  std::string move_tip(node& core, block_id tip) {
    core.set_tip(tip);
    return chain_[tip].hash.hex();
  }

  std::string contest(node& core, const hash256& txid) {
    const raw_transaction* original = core.pool().find(txid);
    if (original == nullptr) throw std::invalid_argument{"not in the mempool: " + txid.hex()};
    const raw_transaction rival = chain_.replacement(*original);
    core.offer(rival, sender::rpc);
    return rival.txid.hex();
  }

  const raw_transaction faucet_ = make_coinbase(
      1, 0,
      std::vector<transaction_output>(faucet_coins, {faucet_coin_satoshis, address_script(0)}));
  std::uint32_t coins_spent_ = 0;
  miner chain_;
  server server_;
};

}  // namespace
}  // namespace dovetail::simnode

int main(int count, char** words) {
  try {
    dovetail::simnode::console node{count > 1 ? words[1] : "bch-regtest"};
    std::cout << node.node_argument() << std::endl;
    for (std::string line; std::getline(std::cin, line);) std::cout << node.obey(line) << std::endl;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
