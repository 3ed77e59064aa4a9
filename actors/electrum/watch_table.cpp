#include "actors/electrum/watch_table.hpp"

namespace dovetail::electrum {

watch* watch_table::find(const subject& what) {
  const auto found = watches_.find(what);
  return found == watches_.end() ? nullptr : &found->second;
}

bool watch_table::subscribe(client_id client, const subject& what, const std::string& address) {
  const auto [at, is_new] = watches_.try_emplace(what);
  if (auto& count = count_near(key_of_hash(what.hash)); is_new && count < UINT8_MAX) ++count;
  std::vector<place>& own = by_client_[client];
  auto listed_at = static_cast<std::uint32_t>(own.size());
  for (const subscriber& each : at->second.subscribers) {
    if (each.client != client) continue;
    if (each.address ? *each.address == address : address.empty()) return false;
    listed_at = each.listed_at;
  }
  at->second.subscribers.push_back(
      {client, address.empty() ? nullptr : std::make_unique<const std::string>(address),
       listed_at});
  if (listed_at == own.size()) own.push_back(at);
  return true;
}

std::size_t watch_table::unsubscribe(client_id client, const subject& what) {
  const place at = watches_.find(what);
  if (at == watches_.end()) return 0;
  const auto leaving = std::ranges::find(at->second.subscribers, client, &subscriber::client);
  if (leaving == at->second.subscribers.end()) return 0;
  std::vector<place>& own = by_client_.at(client);
  const std::uint32_t freed = leaving->listed_at;
  for (subscriber& moved : own.back()->second.subscribers) {
    if (moved.client == client) moved.listed_at = freed;
  }
  own[freed] = own.back();
  own.pop_back();
  return remove(client, at);
}

void watch_table::forget(client_id client) {
  const auto own = by_client_.extract(client);
  if (own.empty()) return;
  for (const place at : own.mapped()) remove(client, at);
}

std::size_t watch_table::remove(client_id client, place at) {
  auto& all = at->second.subscribers;
  const auto gone = std::ranges::remove(all, client, &subscriber::client);
  const std::size_t count = gone.size();
  all.erase(gone.begin(), gone.end());
  erase_if_unused(at);
  return count;
}

void watch_table::erase_if_unused(place at) {
  if (!at->second.subscribers.empty() || at->second.is_being_read) return;
  set_dependence(at, dependence::nothing);
  if (auto& count = count_near(key_of_hash(at->first.hash)); count < UINT8_MAX) --count;
  watches_.erase(at);
}

void watch_table::set_dependence(place at, dependence now) {
  const dependence before = std::exchange(at->second.last.depends_on, now);
  if (before == now) return;
  on_chain_.erase(at->first);
  on_mempool_.erase(at->first);
  if (now >= dependence::chain) on_chain_.insert(at->first);
  if (now >= dependence::mempool) on_mempool_.insert(at->first);
}

void watch_table::touch(place at) {
  watch& touched = at->second;
  if (!std::exchange(touched.is_stale, true) && !touched.is_being_read) stale_.push_back(at->first);
}

void watch_table::touch(const subject& what) {
  if (const place at = watches_.find(what); at != watches_.end()) touch(at);
}

void watch_table::touch(std::span<const interest_key> keys) {
  for (const interest_key key : keys) {
    if (count_near(key) == 0) continue;
    subject lowest;
    std::memcpy(lowest.hash.data.data(), &key, sizeof key);
    for (place at = watches_.lower_bound(lowest);
         at != watches_.end() && key_of_hash(at->first.hash) == key; ++at) {
      touch(at);
    }
  }
}

void watch_table::touch_all(const std::set<subject>& subjects) {
  for (const subject& each : subjects) touch(each);
}

void watch_table::chain_changed() {
  ++chain_changes_;
  touch_all(on_chain_);
}

void watch_table::mempool_changed() {
  ++mempool_changes_;
  touch_all(on_mempool_);
}

std::optional<subject> watch_table::next_stale() {
  while (!stale_.empty()) {
    const subject next = stale_.front();
    stale_.pop_front();
    // It may have ended since, or have been read for a new subscriber.
    const watch* found = find(next);
    if (found != nullptr && found->is_stale && !found->is_being_read) return next;
  }
  return next_to_sweep();
}

std::optional<subject> watch_table::next_to_sweep() {
  // A sweep that is asked for during a lap of the table waits for that lap to end. If it started
  // over instead, frequent sweeps would never reach the last watches.
  while (sweep_from_ || swept_ != sweeps_) {
    if (!sweep_from_) swept_ = sweeps_;
    for (place at = watches_.lower_bound(sweep_from_.value_or(subject{})); at != watches_.end();
         ++at) {
      if (at->second.sweeps == sweeps_) continue;
      if (!at->second.is_being_read) return sweep_from_ = at->first;
      touch(at);
    }
    sweep_from_.reset();
  }
  return {};
}

std::shared_ptr<const status_memo> watch_table::begin_reading(const subject& what) {
  watch& read = watches_.at(what);
  read.is_being_read = true;
  read.is_stale = false;
  read.sweeps = sweeps_;
  read.chain_changes = chain_changes_;
  read.mempool_changes = mempool_changes_;
  return read.last.memo;
}

void watch_table::end_reading(const subject& what, std::optional<observation> seen) {
  const place at = watches_.find(what);
  watch& read = at->second;
  if (seen) {
    // Only now is it known whether the changes that came meanwhile matter to it.
    read.is_stale |= seen->depends_on >= dependence::chain && read.chain_changes != chain_changes_;
    read.is_stale |=
        seen->depends_on >= dependence::mempool && read.mempool_changes != mempool_changes_;
    set_dependence(at, seen->depends_on);
    read.last = std::move(*seen);
  }
  read.is_being_read = false;
  if (read.is_stale) stale_.push_back(what);
  erase_if_unused(at);
}

}  // namespace dovetail::electrum
