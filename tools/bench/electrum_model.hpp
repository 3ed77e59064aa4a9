#pragma once

#include <map>
#include <unordered_set>

#include "tools/bench/electrum_chain.hpp"

namespace dovetail::bench::wallets {

/// A request, and what tells a right result from a wrong one.
struct electrum_question {
  std::string method;
  nlohmann::json params;
  std::function<bool(const nlohmann::json&)> is_right;
};

hash256 scripthash_of(std::uint64_t owner);

/// The right answers about some of a chain's scripts, worked out from its blocks by none of the
/// server's code. A question keeps the answer of the moment when it was made.
class chain_model {
public:
  /// A transaction's place in the chain.
  struct entry {
    block_height height = 0;
    std::uint32_t position = 0;
    friend auto operator<=>(const entry&, const entry&) = default;
  };

  /// Follows `owner::busy`, the scripts `named`, and one in 32 of the chain's others.
  explicit chain_model(std::shared_ptr<const simnode::block_tree> tree,
                       std::span<const hash256> named = {});

  /// The followed scripts that have at most 100 entries, in the order of their first use.
  const std::vector<hash256>& ordinary_scripts() const { return ordinary_; }
  /// Follows a script that has no history yet.
  void follow(const hash256& script) { accounts_.try_emplace(script); }
  /// Returns the followed scripts whose history it changes.
  std::unordered_set<hash256> extend(bytes block);

  block_height height() const { return static_cast<block_height>(blocks_.size()) - 1; }
  hash256 hash_at(block_height height) const { return block_hash(blocks_.at(height).header); }
  hash256 tip() const { return hash_at(height()); }
  const hash256& txid_at(entry place) const { return blocks_[place.height].txids[place.position]; }
  /// Empty for a script that is not followed.
  const std::set<entry>& entries(const hash256& script) const { return account_of(script).history; }
  /// With `unmined` as the one entry of the mempool, if given.
  nlohmann::json status(const hash256& script, const std::optional<hash256>& unmined = {}) const;

  electrum_question ask_tip() const;
  electrum_question ask_header(block_height height) const;
  electrum_question ask_status(const hash256& script) const;
  electrum_question ask_history(const hash256& script) const;
  electrum_question ask_balance(const hash256& script) const;
  electrum_question ask_unspent(const hash256& script) const;
  electrum_question ask_transaction(entry place) const;
  electrum_question ask_proof(entry place) const;

private:
  struct known_block {
    byte_view header;
    std::vector<hash256> txids;
  };
  struct known_account {
    std::set<entry> history;
    /// Values, by transaction and output index.
    std::map<std::pair<entry, std::uint32_t>, std::int64_t> coins;
  };
  struct coin_holder {
    hash256 script;
    entry place;
  };

  std::unordered_set<hash256> read_block(byte_view raw, bool takes_samples);
  const known_account& account_of(const hash256& script) const;

  std::shared_ptr<const simnode::block_tree> tree_;
  std::deque<bytes> later_blocks_;
  std::vector<known_block> blocks_;
  std::unordered_map<hash256, known_account> accounts_;
  std::unordered_map<outpoint, coin_holder> holders_;
  std::vector<hash256> ordinary_;
};

}  // namespace dovetail::bench::wallets
