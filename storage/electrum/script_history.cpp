#include "storage/electrum/script_history.hpp"

namespace dovetail::electrum {
namespace {

/// A shorter history gets no memo: hashing it again is quicker than checking one.
constexpr std::int64_t memo_entries_min = 50;
/// A memo stops this far under the tip, so that it outlasts the usual reorganisations.
constexpr block_height memo_depth = 2;

}  // namespace

bool is_shown_before(const hash256& left, const hash256& right) {
  return left.display() < right.display();
}

const std::vector<unmined_entry>& script_history::unmined() {
  if (unmined_) return *unmined_;
  std::vector<unmined_entry> found;
  query::account::history_cursor entries{account(), query::direction::forwards,
                                         query::position{query::position::mempool, 0}};
  while (const query::history_entry* entry = is_data() ? nullptr : entries.next()) {
    auto copy = chain_.source().load(query::first_mempool_id + entry->at.index).value();
    const block_height height = chain_.view().has_unmined_parent(copy) ? -1 : 0;
    found.push_back({entry->txid, height, std::move(copy)});
  }
  std::ranges::sort(found, [](const unmined_entry& left, const unmined_entry& right) {
    return left.height != right.height ? left.height > right.height
                                       : is_shown_before(left.txid, right.txid);
  });
  return unmined_.emplace(std::move(found));
}

script_status script_history::status(std::shared_ptr<const status_memo> memo) {
  const auto hash_at = [&](block_height height) {
    return chain_.source().header_hash(chain_.terms().node, height);
  };
  // A missing block may come later, and bring entries below any memo.
  const bool is_whole = chain_.state().is_whole;
  if (memo && (!is_whole || hash_at(memo->up_to.height) != memo->up_to.hash)) memo = nullptr;
  const block_height memo_height = chain_.state().tip.height - memo_depth;

  status_writer whole{memo ? memo->hashed : status_hash{}};
  std::optional<status_hash> deep_part;
  visit_mined(memo ? memo->up_to.height + 1 : 0, [&](const query::history_entry& entry) {
    if (!deep_part && entry.at.height > memo_height) deep_part = whole.hashed();
    whole.add(entry.txid, entry.at.height);
    return true;
  });
  const status_hash deep = deep_part.value_or(whole.hashed());
  if (is_whole && deep.entries() >= (memo ? memo->hashed.entries() + 1 : memo_entries_min)) {
    memo = std::make_shared<const status_memo>(
        status_memo{{memo_height, hash_at(memo_height).value()}, deep});
  }
  for (const unmined_entry& entry : unmined()) whole.add(entry.txid, entry.height);
  return {whole.hashed().text(), std::move(memo), !unmined().empty()};
}

}  // namespace dovetail::electrum
