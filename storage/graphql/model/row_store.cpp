#include "storage/graphql/model/row_store.hpp"

#include <fmt/format.h>

#include "messages/graphql/limits.hpp"
#include "storage/graphql/time_limit.hpp"
#include "storage/read/reader/work.hpp"

namespace dovetail::graphql {

row_store::row_store(query::reader& source, const query::deadline& limit)
    : source_{source}, snapshot_{source}, limit_{limit}, sources_{source}, nodes_{source.nodes()} {}

void row_store::check_time() const {
  ++query::work_done();
  if (limit_.passed()) throw out_of_time();
}

void row_store::hold(std::int64_t size) {
  held_bytes_ += size;
  if (size > 0 && held_bytes_ > limits::working_bytes) {
    throw error{code::limit_exceeded,
                fmt::format("the query needs more than {} bytes of memory: narrow it, or page by "
                            "a filter instead of an offset",
                            limits::working_bytes)};
  }
}

shared_transaction row_store::share(query::transaction_copy first_copy) {
  shared_transaction shared = share_any(std::move(first_copy));
  shared->first_id = shared->id;
  return shared;
}

shared_transaction row_store::share_any(query::transaction_copy copy) {
  auto& slot = recent_[copy.hash.prefix() % recent_.size()];
  if (const auto held = wide_.find(copy.id); held != wide_.end()) {
    return slot = held->second.lock();
  }
  const auto size = static_cast<std::int64_t>(sizeof(row_transaction) + copy.view.footprint());
  hold(size);
  slot = {new row_transaction{std::move(copy)}, [this, size](const row_transaction* released) {
            held_bytes_ -= size;
            wide_.erase(released->id);
            delete released;
          }};
  if (slot->view.is_wide()) wide_[slot->id] = slot;
  return slot;
}

query::transaction_id row_store::internal_id(const row_transaction& transaction) {
  if (!transaction.first_id) {
    transaction.first_id = query::is_first_copy(source_, transaction)
                               ? transaction.id
                               : query::find_transaction(source_, transaction.hash).value().id;
  }
  return *transaction.first_id;
}

shared_transaction row_store::transaction(const cell& hash) {
  const auto txid = hash_of(hash);
  if (!txid) return {};
  source_.looked_at().add(key_of_hash(*txid));
  if (expected_ && expected_->hash == *txid) return expected_;
  const auto& recent = recent_[txid->prefix() % recent_.size()];
  if (recent && recent->hash == *txid) return recent;
  auto found = query::find_transaction(source_, *txid);
  return found ? share(std::move(*found)) : nullptr;
}

void row_store::limit_candidates() {
  const auto room =
      static_cast<std::size_t>(std::max<std::int64_t>(limits::working_bytes - held_bytes_, 0));
  source_.limit_candidates(room / query::reader::bytes_per_candidate);
}

bool row_store::each(const std::function<query::transaction_cursor()>& open,
                     const std::function<bool(const shared_transaction&)>& visit) {
  limit_candidates();
  auto cursor = open();
  held_memory memory{*this};
  while (auto copy = cursor.next()) {
    check_time();
    memory.clear();
    memory.add(cursor.held_bytes());
    if (!visit(share(std::move(*copy)))) return false;
  }
  return true;
}

query::scope& row_store::scope_of(const std::optional<std::set<node_id>>& named) {
  if (const auto known = scopes_.find(named); known != scopes_.end()) return known->second;
  return scopes_[named] =
             named ? query::scope::of(source_, *named) : query::scope::by_default(source_);
}

query::scope& row_store::scope() {
  // Any header may change which of a network's nodes are in the default scope.
  const auto has_peer = [&](const query::stored_node& node) {
    return node.standing.followed && std::ranges::any_of(nodes_, [&](const auto& other) {
             return other.standing.followed && other.id != node.id && other.network == node.network;
           });
  };
  if (scope_ != nullptr) return *scope_;
  if (std::ranges::any_of(nodes_, has_peer)) source_.looked_at().chains = true;
  return scope_of(std::nullopt);
}

std::shared_ptr<const std::vector<authchain>> row_store::authchains(const hash256& base) {
  if (last_authchains_scope_ == &scope() && last_authchains_->front().front() == base) {
    return last_authchains_;
  }
  auto result = std::make_shared<const std::vector<authchain>>(
      scope().authchains(base, [this](std::size_t length) {
        check_time();
        if (length <= limits::authchain_length) return;
        throw error{code::limit_exceeded, fmt::format("an authchain is longer than {} transactions",
                                                      limits::authchain_length)};
      }));
  if (result->empty()) return result;
  last_authchains_scope_ = &scope();
  return last_authchains_ = result;
}

void held_memory::add(const std::vector<cell>& cells) {
  constexpr std::size_t entry_bytes = 96;
  std::size_t size = entry_bytes + cells.size() * sizeof(cell);
  for (const auto& each : cells) {
    if (const auto* text = std::get_if<std::string>(&each)) size += text->size();
  }
  add(size);
}

void held_memory::add(std::size_t size) {
  size_ += static_cast<std::int64_t>(size);
  store_.hold(static_cast<std::int64_t>(size));
}

}  // namespace dovetail::graphql
