// Makes one segment from several that lie end to end. It gives the accounts that a pass would.

#include <algorithm>

#include "storage/ledger/account_writer.hpp"
#include "storage/ledger_build/job.hpp"

namespace dovetail::ledger {
namespace {

/// What reading an account's first chunks costs, in copied items.
constexpr std::int64_t items_per_account = 50;

class merge final : public job {
public:
  merge(const segment& target, stack parts, const build_limits& limits)
      : job{target, std::move(parts)}, limits_{limits} {}

  change step(query::node_view& chain) override {
    storage::database& connection = chain.source().connection();
    if (!writer_) next_key_ = writer_.emplace(connection, target_).resumes_at();
    std::vector<directory_reader> inputs;
    for (const segment& each : basis_) inputs.emplace_back(connection, each);
    for (left_ = limits_.step_records; left_ > 0; --left_) {
      if (copying_) {
        copy_some();
      } else if (!parts_.empty()) {
        begin_account(connection);
      } else if (!begin_key(inputs)) {
        writer_->finish();
        break;
      }
    }
    return writer_->take_rows();
  }

  std::string_view doing() const override { return "merging"; }
  double share_done() const override {
    return std::ldexp(static_cast<double>(next_key_), -key_bits);
  }

private:
  struct account_copy {
    subject owner;
    totals sums;
    list_cursor<account_entry> entries;
    coin_cursor coins;
  };

  /// Ends the key before. Returns whether there is another.
  bool begin_key(std::vector<directory_reader>& inputs) {
    if (key_) writer_->end_key(*key_, outputs_);
    key_.reset();
    for (directory_reader& input : inputs) {
      const listing* next = input.seek(next_key_);
      if (next != nullptr) key_ = std::min(key_.value_or(next->listed), next->listed);
    }
    if (!key_) return false;
    outputs_ = 0;
    for (directory_reader& input : inputs) {
      const listing* next = input.seek(next_key_);
      if (next == nullptr || next->listed != *key_) continue;
      outputs_ += next->outputs;
      unpack_parts(input.of(), next->payload, parts_);
    }
    std::ranges::stable_sort(parts_, {}, &account_part::owner);
    next_key_ = *key_ + 1;
    return true;
  }

  void begin_account(storage::database& connection) {
    const auto end = std::ranges::upper_bound(parts_, parts_[0].owner, {}, &account_part::owner);
    const std::span<const account_part> own{parts_.begin(), end};
    copying_.emplace(account_copy{own[0].owner,
                                  {},
                                  {connection, own, direction::forwards},
                                  {connection, own, direction::forwards}});
    for (const account_part& part : own) copying_->sums += part.sums;
    parts_.erase(parts_.begin(), end);
    left_ -= items_per_account;
  }

  void copy_some() {
    for (; copying_->entries.peek() != nullptr; copying_->entries.pop()) {
      writer_->add(*copying_->entries.peek());
      if (--left_ <= 0) return copying_->entries.pop();
    }
    const coin_cursor::spend_visitor pass_on = [this](const spent_coin& spent) {
      writer_->add(spent);
    };
    while (const coin* kept = copying_->coins.next(pass_on)) {
      writer_->add(*kept);
      if (--left_ <= 0) return;
    }
    writer_->end_account(copying_->owner, copying_->sums);
    copying_.reset();
  }

  build_limits limits_;
  std::int64_t left_ = 0;
  std::optional<account_writer> writer_;
  key next_key_ = 0;
  /// The key being copied, with the accounts under it that are still to come.
  std::optional<key> key_;
  int outputs_ = 0;
  std::vector<account_part> parts_;
  std::optional<account_copy> copying_;
};

}  // namespace

std::unique_ptr<job> make_merge(const segment& target, stack parts, const build_limits& limits) {
  return std::make_unique<merge>(target, std::move(parts), limits);
}

}  // namespace dovetail::ledger
