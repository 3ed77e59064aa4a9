#include "storage/graphql/model/row_store.hpp"

#include <fmt/format.h>

#include "messages/graphql/limits.hpp"
#include "storage/graphql/time_limit.hpp"

namespace dovetail::graphql {

row_store::row_store(query::reader& source, const deadline& limit)
    : source_{source}, snapshot_{source}, limit_{limit}, sources_{source}, nodes_{source.nodes()} {}

void row_store::check_time() const {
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
  const auto size = static_cast<std::int64_t>(sizeof first_copy + first_copy.raw->size() +
                                              std::span{first_copy.view.inputs()}.size_bytes() +
                                              std::span{first_copy.view.outputs()}.size_bytes());
  hold(size);
  auto& slot = recent_[first_copy.hash.prefix() % recent_.size()];
  slot = {new query::transaction_copy{std::move(first_copy)},
          [this, size](const query::transaction_copy* released) {
            held_bytes_ -= size;
            delete released;
          }};
  return slot;
}

shared_transaction row_store::transaction(const cell& hash) {
  const auto txid = hash_of(hash);
  if (!txid) return {};
  if (expected_ && expected_->hash == *txid) return expected_;
  const auto& recent = recent_[txid->prefix() % recent_.size()];
  if (recent && recent->hash == *txid) return recent;
  auto found = query::find_transaction(source_, *txid);
  return found ? share(std::move(*found)) : nullptr;
}

bool row_store::each(query::transaction_cursor cursor,
                     const std::function<bool(const shared_transaction&)>& visit) {
  while (auto copy = cursor.next()) {
    check_time();
    if (!visit(share(std::move(*copy)))) return false;
  }
  return true;
}

bool row_store::accepted(const query::transaction_copy& copy) {
  const auto block = source_.place_of(copy.id);
  const auto has_block = [&](const query::stored_node& node) {
    return source_.accepts_block(node.id, block->id);
  };
  return (block && std::ranges::any_of(nodes_, has_block)) ||
         !query::accepting_nodes(source_, copy.hash).empty();
}

authchain row_store::follow(query::node_view& view, const hash256& base) {
  authchain chain{base};
  query::authchain_cursor cursor{view, base};
  while (cursor.next()) {
    check_time();
    if (chain.size() == limits::authchain_length) {
      throw error{code::limit_exceeded, fmt::format("an authchain is longer than {} transactions",
                                                    limits::authchain_length)};
    }
    chain.push_back(cursor.head());
  }
  return chain;
}

std::shared_ptr<const std::vector<authchain>> row_store::authchains(const hash256& base) {
  if (last_authchains_ && last_authchains_->front().front() == base) return last_authchains_;
  std::vector<authchain> rivals;
  // A node that has yet to see the last few steps is behind, not a rival.
  const auto leads_to = [](const authchain& shorter, const authchain& longer) {
    return shorter.size() <= longer.size() && longer[shorter.size() - 1] == shorter.back();
  };
  for (const auto& node : nodes_) {
    query::node_view view{source_, node};
    if (!view.find(base)) continue;
    auto chain = follow(view, base);
    std::erase_if(rivals, [&](const authchain& other) { return leads_to(other, chain); });
    if (std::ranges::none_of(rivals, [&](const auto& other) { return leads_to(chain, other); })) {
      rivals.push_back(std::move(chain));
    }
  }
  std::ranges::stable_sort(rivals, std::greater{}, &authchain::size);
  auto result = std::make_shared<const std::vector<authchain>>(std::move(rivals));
  if (!result->empty()) last_authchains_ = result;
  return result;
}

void held_memory::add(const std::vector<cell>& cells) {
  constexpr std::size_t entry_bytes = 96;
  std::size_t size = entry_bytes + cells.size() * sizeof(cell);
  for (const auto& each : cells) {
    if (const auto* text = std::get_if<std::string>(&each)) size += text->size();
  }
  size_ += static_cast<std::int64_t>(size);
  store_.hold(static_cast<std::int64_t>(size));
}

}  // namespace dovetail::graphql
