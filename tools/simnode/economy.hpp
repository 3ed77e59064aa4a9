#pragma once

#include <unordered_set>

#include "messages/chain/token.hpp"
#include "tools/simnode/build.hpp"
#include "tools/simnode/random.hpp"

namespace dovetail::simnode {

/// What generated transactions contain besides plain P2PKH payments.
struct features {
  /// Fungible tokens and NFTs. The first category's authchain grows by one link in every block
  /// that has payments.
  bool tokens = false;
  bool op_return = false;
  bool p2sh32 = false;
  /// Transactions sorted by id, so that children can precede their parents.
  bool ctor = false;
  bool witnesses = false;
  /// For a real node to accept: outputs that any signature spends, and only the first coinbase is
  /// ever spent. Not with tokens.
  bool valid_unsigned = false;
  /// Signatures in DER's framing, and keys that recur, so that blocks compress as real ones do.
  bool real_repeats = false;

  static features bitcoin_cash() { return {true, true, true, true, false}; }
  static features segwit() { return {.op_return = true, .witnesses = true}; }
};

/// How much a block holds besides its coinbase: `transactions`, then more until it has `bytes`.
struct fill {
  std::int64_t transactions = 0;
  std::int64_t bytes = 0;
};

/// The unspent coins of one branch, and seeded transactions that move them. Like mainnet's, they
/// average about 2 inputs, 2.3 outputs and 385 bytes, and mostly spend recent coins. Values and
/// tokens are conserved, signatures are noise, and coinbases need not mature.
class economy {
public:
  /// Three outputs in ten pay `address_script(n)` for an n below this, the lower the more often.
  static constexpr std::uint64_t reused_addresses = 1U << 16;

  economy(std::uint64_t seed, features wanted) : random_{seed}, features_{wanted} {}

  /// The transactions of the branch's next block, coinbase first.
  std::vector<raw_transaction> next_block(block_height height, fill amount);

  /// Payments for a mempool, parents first. No generated block or later call conflicts with them
  /// or depends on them until they are mined. Throws if the branch has no coin left to spend.
  std::vector<raw_transaction> loose_payments(int count);

  /// Moves to another branch, given as its blocks after genesis.
  void rebuild(std::span<const byte_view> blocks);

  /// The token categories created on this branch. The first has the long authchain.
  const std::vector<hash256>& categories() const { return categories_; }

private:
  struct coin {
    outpoint point;
    std::int64_t value = 0;
  };
  struct token_coin {
    coin money;
    bytes script;
  };

  coin take(std::vector<coin>& pool);
  bytes recipient();
  bytes signature_and_key(std::uint64_t& signer);
  transaction spend(std::span<const coin> sources, std::int64_t& value_left);
  void pay_token(transaction& draft, const token_view& token, std::int64_t& value_left);
  raw_transaction finish(const transaction& draft, std::vector<coin>& pool);
  void keep(const coin& output, byte_view script, std::vector<coin>& pool);
  void note_categories(const transaction_view& mined, std::unordered_set<hash256>& seen);

  raw_transaction next_transaction(bool first_in_block);
  transaction payment(const coin& first, std::vector<coin>& pool);
  transaction token_genesis(const coin& source);
  transaction token_transfer(const coin& fee_source);
  transaction authchain_link();

  random_source random_;
  features features_;
  std::vector<coin> coins_;
  std::vector<token_coin> token_coins_;
  std::optional<coin> authhead_;
  std::vector<hash256> categories_;
  /// What loose payments have spent.
  std::unordered_set<outpoint> promised_;
};

}  // namespace dovetail::simnode
