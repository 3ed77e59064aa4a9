#pragma once

#include <nlohmann/json.hpp>

#include "tools/simnode/node.hpp"

namespace dovetail::test {

/// What Esplora should answer for a node as it stands, by reading all of it. It leaves out the keys
/// that only describe a script.
class naive_esplora {
public:
  explicit naive_esplora(const simnode::node& node);

  struct entry {
    transaction whole;
    hash256 txid;
    /// Null in the mempool.
    const simnode::tree_block* block = nullptr;
    std::size_t index = 0;
  };
  /// The chain's in order, and then the mempool's.
  const std::vector<entry>& entries() const { return entries_; }
  bool is_spent(const outpoint& point) const { return spenders_.contains(point); }

  nlohmann::json describe(const entry& one) const;
  nlohmann::json spends(const entry& one) const;
  /// These two run newest first.
  nlohmann::json history(const std::vector<bytes>& scripts) const;
  nlohmann::json summary(const std::vector<bytes>& scripts) const;
  nlohmann::json stats(const bytes& script, bool mined) const;
  nlohmann::json unspent(const bytes& script) const;

private:
  const transaction_output& source_of(const transaction_input& input) const;
  /// The values that it pays to the scripts, and those that it spends from them.
  std::array<std::vector<std::int64_t>, 2> flows(const entry& one,
                                                 const std::vector<bytes>& scripts) const;

  std::vector<entry> entries_;
  std::map<hash256, std::size_t> places_;
  std::map<outpoint, std::pair<std::size_t, std::size_t>> spenders_;
};

/// Takes those keys out of an answer.
nlohmann::json without_descriptions(nlohmann::json answer);

}  // namespace dovetail::test
