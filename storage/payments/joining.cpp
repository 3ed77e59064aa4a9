#include "storage/payments/joining.hpp"

#include <fmt/format.h>

#include "storage/index/index_reader.hpp"

namespace dovetail::payments {
namespace {

/// About 5 ms of deriving.
constexpr std::size_t keys_between_checks = 200;
/// For more added scripts than this, it is quicker to search for them all at once.
constexpr std::size_t probed_additions_max = 100;

std::optional<std::uint32_t> tag_of(const wallet::script_chain& chain) {
  if (!chain.is_ranged()) return {};
  bytes mark = chain.script_at(0);
  // A `multi` and a `sortedmulti` may agree on their first script.
  mark.push_back(chain.recipe.inner == wallet::script_recipe::core::sortedmulti ? 1 : 0);
  return static_cast<std::uint32_t>(sha256d(mark).prefix());
}

/// Whether the node's chain or mempool pays it.
bool is_in_use(step& now, storage::index_reader& index, byte_view script) {
  // The index would file it under another hash.
  if (may_have_token(script)) return true;
  const hash256 hash = sha256(script);
  const auto pays = [&](query::transaction_id id) {
    const auto copy = now.view.load(id);
    return copy && !copy->view.outputs_paying(hash).empty();
  };
  const storage::key_range keys = storage::script_hash_keys(hash);
  return index.first_mined(keys, 0, pays) ||
         std::ranges::any_of(index.unmined(keys),
                             [&](std::int64_t id) { return pays(query::first_mempool_id + id); });
}

}  // namespace

coverage joining::begin(const cursor& start, std::span<const bytes> listed,
                        wallet::window* window) {
  const coverage& old = start.covers;
  own_list_ = coverage::of(listed, start.at.height + 1);
  coverage fresh = own_list_;
  for (std::uint32_t chain = 0; window != nullptr && chain < window->chains().size(); ++chain) {
    const auto tag = tags_.emplace_back(tag_of(window->chains()[chain]));
    if (!tag) continue;
    const std::uint32_t count = old.count_of(*tag);
    fresh.chains.push_back({*tag, count});
    if (count > 0) window->widen({chain, count - 1});
  }
  const bool keeps_chains = old.is_known() && fresh.has_chains_of(old);
  if (keeps_chains) added_ = old.added_in(listed);
  is_due_ = window != nullptr || !added_.empty();
  return keeps_chains && (old.has_scripts_of(own_list_) || !added_.empty()) ? old : fresh;
}

void joining::list(std::span<const bytes> more) {
  const coverage extra = coverage::of(more, 0);
  if (own_list_.count + extra.count > watched_max) {
    throw query::bad_question{
        fmt::format("at most {} addresses can be watched, counting those that were taken out "
                    "since Dovetail started",
                    watched_max)};
  }
  own_list_.add(extra);
  added_.insert(added_.end(), more.begin(), more.end());
  look_back_.reset();
  is_due_ = true;
}

bool joining::note_uses(step& now, watch_list& watched) {
  for (const std::size_t number : std::exchange(now.used, {})) watched.window()->mark_used(number);
  return is_due_ = watched.window() != nullptr && !watched.window()->is_complete();
}

bool joining::is_due(const step& now, const height_set& missing) {
  if (tags_.empty()) return is_due_;
  const block_height tip = now.chain().tip.height;
  // Measuring costs thousands of reads, so it does not follow every commit of a sync.
  const bool has_gained = missing.count() < missing_then_ && (missing.empty() || tip != tip_then_);
  if (!is_due_ && has_gained) {
    probed_ = probing_ = probing_end_ = 0;
    missing_then_ = 0;
    is_due_ = true;
  }
  if (is_due_ && missing.count() > missing_then_) {
    missing_then_ = missing.count();
    tip_then_ = tip;
  }
  return is_due_;
}

bool joining::measure_window(step& now, watch_list& watched) {
  wallet::window* window = watched.window();
  if (window == nullptr) return true;
  storage::index_reader index{now.source().connection()};
  do {
    if (probing_ > probed_) {
      const auto [chain, at] = window->place_of(--probing_);
      if (at < window->use_of(chain).next_index) continue;
      if (!is_in_use(now, index, window->script(probing_))) continue;
      window->mark_used(probing_);
      found_use_ = true;
    } else if (!window->is_complete()) {
      window->grow(keys_between_checks);
    } else if (probing_end_ < window->size()) {
      probed_ = probing_end_;
      probing_ = probing_end_ = window->size();
    } else {
      watched.index_window();
      return true;
    }
  } while (!now.is_over());
  return false;
}

std::vector<bytes> joining::new_scripts(const coverage& covers, const watch_list& watched) const {
  std::vector<bytes> scripts = added_;
  std::vector<std::uint32_t> counts;
  for (const auto& tag : tags_) counts.push_back(tag ? covers.count_of(*tag) : 1);
  const wallet::window* window = watched.window();
  for (std::size_t number = covered_; window != nullptr && number < window->size(); ++number) {
    const auto [chain, index] = window->place_of(number);
    if (index >= counts[chain] && !watched.lists(window->script(number)))
      scripts.push_back(to_bytes(window->script(number)));
  }
  return scripts;
}

look_back::outcome joining::advance(step& now, watch_list& watched, const place& reached) {
  const block_height first = now.covers.from;
  if (!look_back_) {
    lacked_blocks_ |= !now.chain().saved.missing_from({first, reached.height}).empty();
    if (!measure_window(now, watched)) return {};
    storage::index_reader index{now.source().connection()};
    found_use_ = found_use_ || added_.size() > probed_additions_max ||
                 std::ranges::any_of(
                     added_, [&](const bytes& script) { return is_in_use(now, index, script); });
    if (!(found_use_ || lacked_blocks_) || first > reached.height) return {.is_over = true};
    auto scripts = new_scripts(now.covers, watched);
    if (scripts.empty()) return {.is_over = true};
    look_back_.emplace(std::move(scripts));
  }
  return look_back_->advance(now, first, reached);
}

bool joining::finish(coverage& covers, const watch_list& watched) {
  covers = {covers.from, own_list_.count, own_list_.sums};
  for (std::size_t chain = 0; chain < tags_.size(); ++chain) {
    if (!tags_[chain]) continue;
    const std::int64_t count = watched.window()->use_of(chain).derived_through + 1;
    covers.chains.push_back({*tags_[chain], static_cast<std::uint32_t>(count)});
  }
  covered_ = probing_end_;
  added_ = std::vector<bytes>{};
  look_back_.reset();
  is_due_ = lacked_blocks_ = false;
  return std::exchange(found_use_, false);
}

std::size_t joining::size_bytes() const {
  constexpr std::size_t bytes_per_script = sizeof(bytes) + 48;
  return bytes_per_script * added_.size() + (look_back_ ? look_back_->size_bytes() : 0);
}

}  // namespace dovetail::payments
