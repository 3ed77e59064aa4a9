#include "storage/sql/chain_pass.hpp"

#include <fmt/format.h>

#include <boost/endian/conversion.hpp>
#include <cstring>

#include "storage/sql/table.hpp"

namespace dovetail::query {
namespace {

/// A pass reads about this many transactions in the time of one look-up.
constexpr double look_up_cost = 25;
/// No pass is made until the look-ups have taken this share of its time.
constexpr double look_ups_first = 0.1;
/// Counting transactions takes a row of each block, and this many take as long as a look-up.
constexpr std::int64_t blocks_per_look_up = 16;
/// Of inputs, and likewise of outputs, to each two transactions.
constexpr std::int64_t parts_of_two_transactions = 5;

std::size_t value_bytes_of(chain_pass::finding kind) {
  if (kind == chain_pass::finding::input_values) return sizeof(std::int64_t);
  return sizeof(block_height) + (kind == chain_pass::finding::spenders ? sizeof(hash256) : 0);
}

}  // namespace

bool chain_pass::want(const scan_place& place, std::size_t count) {
  if (join_) return true;
  look_ups_ += static_cast<std::int64_t>(count);
  if (look_ups_ < next_review_) return false;
  next_review_ = 2 * look_ups_;
  try {
    consider_pass(place);
  } catch (const storage::error& problem) {
    join_.reset();
    if (problem.kind() != storage::fault::disk_full) throw;
    next_review_ = std::numeric_limits<std::int64_t>::max();
    session_.notify(fmt::format(
        "this query would be far quicker with room for temporary files, but {}. TMPDIR names the "
        "folder",
        problem.what()));
  }
  return join_.has_value();
}

void chain_pass::consider_pass(const scan_place& place) {
  block_span asked = place.rest;
  const block_height here = place.block.height;
  asked.heights = {
      asked.way == direction::forwards || asked.heights.empty() ? here : asked.heights.first,
      asked.way == direction::backwards || asked.heights.empty() ? here : asked.heights.last};
  // A source is never in a higher block than its spender.
  const block_span whole{
      .heights = finds_values() ? height_range{0, asked.heights.last}
                                : height_range{asked.heights.first, view_.node().chain.tip.height},
      .way = asked.way};
  if (look_ups_ * blocks_per_look_up < whole.heights.size()) return;
  const std::int64_t total = whole.count(view_);
  const double spent = look_up_cost * static_cast<double>(look_ups_) / static_cast<double>(total);
  if (spent < look_ups_first) return;
  const double left = static_cast<double>(asked.count(view_));
  if (spent * left < static_cast<double>(place.transactions_read)) return;

  join_.emplace(value_bytes_of(kind_), total * parts_of_two_transactions / 2);
  read_chain(whole, total, asked, place);
  if (!finds_values()) read_mempool();
  join_->match([&](std::int64_t done, std::int64_t parts) {
    session_.report("matching inputs with outputs", done, parts);
  });
  move_to(place.copy);
}

void chain_pass::read_chain(block_span whole, std::int64_t total, const block_span& asked,
                            const scan_place& place) {
  transaction_view parsed;
  std::int64_t done = 0;
  while (const auto block = whole.take_block(view_)) {
    transaction_range ids = asked.ids_in(*block);
    if (block->id == place.block.id) {
      (asked.way == direction::forwards ? ids.first : ids.last) = place.copy.id;
    }
    view_.source().scan(block->transactions(), whole.way, [&](transaction_id id, byte_view raw) {
      parsed.parse(raw);
      const bool is_asked = ids.first <= id && id <= ids.last;
      finds_values() ? add_values(parsed, is_asked) : add_spends(parsed, block->height, is_asked);
      if (++done % sql_session::transactions_per_report == 0) {
        session_.report("gathering inputs and outputs", done, total);
      }
      return true;
    });
  }
}

void chain_pass::read_mempool() {
  reader& source = view_.source();
  source.scan({first_mempool_id}, direction::forwards, [&](transaction_id, byte_view raw) {
    const transaction_view parsed{raw};
    if (source.in_mempool(view_.node().id, parsed.txid())) {
      add_spends(parsed, position::mempool, false);
    }
    return true;
  });
}

void chain_pass::add_values(const transaction_view& transaction, bool is_asked) {
  outpoint point{transaction.txid(), 0};
  for (const output_view& output : transaction.outputs()) {
    join_->offer(point, std::bit_cast<std::array<std::uint8_t, sizeof output.value>>(output.value));
    ++point.index;
  }
  if (!is_asked) return;
  for (const input_view& input : transaction.inputs()) join_->ask(input.previous);
}

void chain_pass::add_spends(const transaction_view& transaction, block_height height,
                            bool is_asked) {
  outpoint point{is_asked || kind_ == finding::spenders ? transaction.txid() : hash256{}, 0};
  // The height leads, so that a mined spender wins over a rival that has yet to leave the mempool.
  std::array<std::uint8_t, sizeof height + sizeof(hash256)> value{};
  boost::endian::store_big_s32(value.data(), height);
  std::memcpy(value.data() + sizeof height, point.hash.data.data(), sizeof(hash256));
  if (!transaction.is_coinbase()) {
    for (const input_view& input : transaction.inputs()) join_->offer(input.previous, value);
  }
  for (; is_asked && point.index < transaction.outputs().size(); ++point.index) join_->ask(point);
}

void chain_pass::move_to(const transaction_copy& copy) {
  if (!join_) return;
  const std::size_t width = 1 + join_->value_bytes();
  answers_.resize(width *
                  (finds_values() ? copy.view.inputs().size() : copy.view.outputs().size()));
  for (std::size_t at = 0; at < answers_.size(); at += width) {
    const byte_view answer = join_->next_answer();
    answers_[at] = answer.empty() ? 0 : 1;
    std::ranges::copy(answer, &answers_[at + 1]);
  }
}

std::optional<std::int64_t> chain_pass::input_value(std::uint32_t index) const {
  const std::uint8_t* answer = &answers_.at(index * (1 + join_->value_bytes()));
  if (*answer == 0) return {};
  std::int64_t value = 0;
  std::memcpy(&value, answer + 1, sizeof value);
  return value;
}

std::optional<spent_at> chain_pass::spender(std::uint32_t index) const {
  const std::uint8_t* answer = &answers_.at(index * (1 + join_->value_bytes()));
  if (*answer == 0) return {};
  spent_at found{boost::endian::load_big_s32(answer + 1), {}};
  if (kind_ == finding::spenders) {
    found.txid = hash256::from_wire({answer + 1 + sizeof found.height, sizeof(hash256)});
  }
  return found;
}

}  // namespace dovetail::query
