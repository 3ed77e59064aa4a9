#pragma once

#include <map>

#include "messages/wallet/script_chain.hpp"

namespace dovetail::wallet {

/// How far along each chain to look.
struct reach {
  /// This many unused scripts follow the last used one.
  std::int64_t gap = usual_gap;
  /// The least index to look through.
  std::optional<std::int64_t> through;

  /// Throws `wallet_error` for a value that is out of range.
  void check() const;
};

struct script_place {
  /// Its place in the wallet's list of chains.
  std::uint32_t chain = 0;
  std::uint32_t index = 0;

  friend auto operator<=>(const script_place&, const script_place&) = default;
};

/// The scripts of a wallet that are worth watching. It reads no store: its owner calls `grow`,
/// looks up the scripts that have joined, marks those that are used, and goes on until it
/// `is_complete`.
///
/// 1. Each chain is wanted through `through`, and until `gap` scripts follow its last used one, and
/// the
///    last that it has issued.
/// 2. Chains that differ only in their script type grow together, and their keys are derived once.
/// 3. Scripts are numbered from 0 as they join. It never shrinks, so a number stays valid.
/// 4. A script that several chains have joins once, at its first place. Its use counts for them
/// all.
class window {
public:
  /// It derives nothing yet. Throws `wallet_error` if even an unused wallet would pass the limit.
  window(std::vector<script_chain> chains, reach wanted);

  const std::vector<script_chain>& chains() const { return chains_; }

  /// Whether all that is wanted has been derived.
  bool is_complete() const;
  /// Derives until it is complete, or has spent about `keys` keys, at 10 to 40 microseconds each.
  /// The scripts that join are those from the former `size()` on. Throws `wallet_error` once more
  /// than `scripts_max` are wanted.
  void grow(std::size_t keys = SIZE_MAX);

  std::size_t size() const { return members_.size(); }
  /// Valid until the next `grow`.
  byte_view script(std::size_t number) const;
  script_place place_of(std::size_t number) const { return members_[number].place; }
  /// The number of some locking bytecode, which has no token prefix. It takes one hash.
  std::optional<std::size_t> find(byte_view script) const;

  /// The script has a history. To say so again changes nothing.
  void mark_used(std::size_t number);
  /// For looking its scripts up afresh. It stays as wide as it is.
  void forget_use();
  /// Wants a chain through `index` at least, as a window that is taken up again does.
  void widen(script_place through);

  struct chain_use {
    std::int64_t used_count = 0;
    /// The one after the last that is used.
    std::int64_t next_index = 0;
    /// It is -1 before anything is derived.
    std::int64_t derived_through = -1;
  };
  const chain_use& use_of(std::size_t chain) const { return uses_[chain]; }

  /// The work done so far, for charging it to a client.
  std::int64_t keys_derived() const { return keys_derived_; }
  std::size_t size_bytes() const;

private:
  /// The chains that have the same keys.
  struct family {
    std::vector<std::uint32_t> chains;
    std::int64_t derived = 0;
    std::int64_t wanted = 0;
  };
  struct member {
    script_place place;
    /// Where its script ends in `scripts_`.
    std::uint32_t end = 0;
    bool is_used = false;
  };

  void check_size() const;
  void add(byte_view script, script_place place);
  void count_use(script_place place);
  /// The slot that holds the script, or else the free one where it would go.
  std::size_t slot_of(byte_view script) const;

  std::vector<script_chain> chains_;
  std::int64_t gap_;
  std::vector<family> families_;
  std::vector<std::uint32_t> family_of_;
  std::vector<chain_use> uses_;
  std::int64_t keys_derived_ = 0;

  bytes scripts_;
  std::vector<member> members_;
  /// A hash table of members' numbers plus one, which is at most half full.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(64);
  /// The further places of members that several chains have.
  std::multimap<std::size_t, script_place> repeats_;
};

}  // namespace dovetail::wallet
