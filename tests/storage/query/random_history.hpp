#pragma once

#include <random>

#include "tests/storage/query/fixture.hpp"
#include "tests/storage/query/ledger_driver.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {

/// Drives a store through seeded events: rival branches that share transactions, blocks saved in
/// any order or never, reorganisations, mempools, merges, pruning and a ledger that is built by
/// fits and starts. Keys are a few bits long.
class random_history {
public:
  static constexpr int node_count = 3;

  /// With `is_varied`, some inputs have witnesses, and a block may be older than its parent.
  explicit random_history(std::uint64_t seed, bool is_varied = false);

  void step();
  std::size_t below(std::size_t bound) { return random_() % bound; }
  template <class T>
  const T& any_of(const std::vector<T>& all) {
    return all[below(all.size())];
  }

  /// Few enough to be reused, and alike enough to be confused.
  static const std::vector<bytes>& scripts();
  static const std::vector<bytes>& commitments();

private:
  using coin_set = std::set<outpoint>;

  storage::writer_options random_options();
  coin_set coins_after(const std::vector<int>& branch) const;
  std::vector<transaction_output> random_outputs(const std::vector<outpoint>& spent);
  std::optional<transaction> next_transaction(coin_set& coins);
  void grow();
  void change_mempool();
  void work_on_ledger();

  std::mt19937_64 random_;
  std::vector<int> unsaved_;
  /// Blocks are saved soon, so that chains seldom have gaps and the ledger covers most of them.
  bool is_prompt_;
  bool is_varied_;
  scratch_directory scratch_;

public:
  query_fixture store;
  ledger_driver ledger{store.writer, scratch_ / "ledger"};
  /// Every one made so far, stored or not.
  std::vector<transaction> transactions;
  std::vector<hash256> categories;
};

}  // namespace dovetail::test
