// Makes a segment from blocks, in five stages that each read or write in order:
//
// 1. Count the outputs under each key, to learn which keys are busy.
// 2. Gather the outputs of busy keys, and all inputs.
// 3. Join the two, sorted by outpoint, into notes of what happens to accounts.
// 4. Read the notes' transactions in the order of the chain, which makes events of them.
// 5. Write the events, sorted by subject, as accounts.
//
// Stages 2 and 3 are repeated in rounds, each for as many buckets of outpoints as there is room
// for on the disk. So are stages 4 and 5, for buckets of keys.

#include <list>
#include <set>

#include "storage/ledger_build/event_folder.hpp"
#include "storage/ledger_build/event_reader.hpp"
#include "storage/ledger_build/gatherer.hpp"
#include "storage/ledger_build/joining.hpp"
#include "storage/ledger_build/reading_threads.hpp"

namespace dovetail::ledger {
namespace {

/// What a look-up costs, in sorted records.
constexpr std::int64_t records_per_look_up = 200;

class pass final : public job {
public:
  pass(const segment& target, stack below, scratch_place where, const build_limits& limits)
      : job{target, std::move(below)},
        limits_{limits},
        is_on_disk_{!where.folder.empty()},
        space_{std::move(where), target, limits},
        reading_{limits, target} {}

  change step(query::node_view& chain) override {
    storage::database& connection = chain.source().connection();
    if (folding_.valid()) return take_folded(folding_.get(), connection);
    space_.key_mask = key_mask_of(connection);
    if (!writer_) begin_writer(connection);
    if (stage() == pass_stage::writing && is_round_written_) begin_next_round();
    if (stage() == pass_stage::counting) count(chain);
    if (stage() == pass_stage::gathering && find_busy_keys(chain) && add_earlier_histories(chain))
      gather(chain);
    if (stage() == pass_stage::joining) join();
    if (stage() == pass_stage::reading_events) read_events(chain);
    if (stage() == pass_stage::writing) return take_folded(fold(connection), connection);
    if (space_.is_full()) space_.checkpoint(share_of_stage());
    return {};
  }

  std::string_view doing() const override {
    constexpr std::array<std::string_view, 5> stages{"counting outputs", "gathering spends",
                                                     "matching spends", "reading events",
                                                     "writing accounts"};
    return stages.at(static_cast<std::size_t>(stage()));
  }

  double share_done() const override {
    if (stage() == pass_stage::counting) return 0.15 * share_of_stage();
    // The first stage of a round takes about twice as long as the second.
    const bool is_second = stage() == pass_stage::joining || stage() == pass_stage::writing;
    const double of_round = (is_second ? 2 + share_of_stage() : 2 * share_of_stage()) / 3;
    const bucket_range round = space_.progress.round;
    const double of_rounds = std::lerp(round.first, round.end, of_round) / bucket_count;
    return stage() < pass_stage::reading_events ? std::lerp(0.15, 0.5, of_rounds)
                                                : std::lerp(0.5, 1.0, of_rounds);
  }

private:
  pass_stage stage() const { return space_.progress.stage; }

  double share_of_stage() const {
    const pass_progress& now = space_.progress;
    if (stage() == pass_stage::joining)
      return static_cast<double>(buckets_begun_) / (now.round.end - now.round.first);
    if (stage() == pass_stage::reading_events) return space_.share_of_notes();
    if (stage() == pass_stage::writing) return share_folded_;
    return static_cast<double>(now.bytes_read) / static_cast<double>(target_.block_bytes);
  }

  void begin_stage(pass_stage next, bucket_range round) {
    pass_progress& now = space_.progress;
    now.stage = next;
    now.round = round;
    now.bytes_read = 0;
    now.notes_read = {};
    // Events may lie below the segment.
    now.next = {next == pass_stage::gathering ? static_cast<block_height>(target_.first) : 0};
    space_.checkpoint();
  }

  /// The last checkpoint of a round may yet narrow it, so it comes while the stage is the same.
  void end_reading(pass_stage next) {
    space_.checkpoint();
    begin_stage(next, space_.progress.round);
  }

  bool has_read_blocks() const { return space_.progress.next.height > target_.last; }

  bool take_blocks(chain_blocks& blocks, int thread) {
    if (has_read_blocks()) return false;
    reading_.batch(thread).fill(blocks, space_.progress.next, target_.last);
    space_.progress.bytes_read += reading_.batch(thread).size_bytes();
    if (stage() == pass_stage::counting) space_.divide_heights(share_of_stage());
    return true;
  }

  void count(query::node_view& chain) {
    chain_blocks blocks{chain};
    std::vector<std::span<const chain_batch::item>> parsed(space_.threads());
    const auto work = [&](int thread) {
      parsed[thread] = reading_.batch(thread).parse();
      reading_.batch(thread).find_owners(target_.first_token_height);
    };
    const auto hand_over = [&](int thread) {
      std::int64_t records = 0;
      const auto add = [&](const subject& owner) {
        const key listed = owner.key_under(space_.key_mask);
        space_.keys.add(key_count::of(listed, 1), bucket_of_key(listed));
        ++records;
      };
      for (const chain_batch::item& each : parsed[thread]) {
        space_.progress.inputs += std::ssize(each.view.inputs());
        for (const output_owners& owners : each.owners) owners.each(add);
      }
      return records;
    };
    reading_.run(
        space_.threads(), blocks, space_, [&](int thread) { return take_blocks(blocks, thread); },
        work, hand_over);
    if (has_read_blocks()) begin_stage(pass_stage::gathering, {});
  }

  /// Returns whether that is done. The filter is not saved, so a restart does it again.
  bool find_busy_keys(query::node_view& chain) {
    if (busy_ && !keys_) return true;
    if (!busy_) {
      busy_.emplace(space_.keys.size() / 2);
      keys_.emplace(space_.keys, bucket_range{});
    }
    key_census census{chain.source().connection(), basis_, *keys_};
    gatherer found{chain, target_, space_};
    const auto cost = static_cast<std::int64_t>(1 + 2 * basis_.size());
    for (std::int64_t left = limits_.step_records; const auto next = census.next(); left -= cost) {
      if (left <= 0) return false;
      const key_census::count outputs = census.take_with_below(*next);
      if (!outputs.is_busy()) continue;
      busy_->add(*next);
      busy_outputs_ += outputs.in_pass;
      if (!outputs.lacks_earlier_history()) continue;
      newly_busy_.push_back(*next);
      for (const query::transaction_id id : found.payers_of(*next)) earlier_payers_.insert(id);
      left -= records_per_look_up;
    }
    keys_.reset();
    if (target_.first == 0) space_.size_outpoints(busy_outputs_);
    return true;
  }

  /// Returns whether that is done. Each payer is read once, however many of the keys it pays.
  bool add_earlier_histories(query::node_view& chain) {
    gatherer found{chain, target_, space_};
    for (std::int64_t left = limits_.step_records; !earlier_payers_.empty();) {
      if (left <= 0 || space_.is_full()) return false;
      found.add_earlier_history(earlier_payers_.extract(earlier_payers_.begin()).value(),
                                newly_busy_);
      left -= records_per_look_up * (1 + found.hand_over());
    }
    return true;
  }

  /// Look-ups need a connection for each thread, and are worth one even in a small pass.
  int gathering_threads() const {
    if (target_.first == 0) return space_.threads();
    if (limits_.file.empty()) return 1;
    const auto batches =
        1 + static_cast<std::size_t>(target_.transactions) / chain_batch::transactions_max;
    return static_cast<int>(std::min<std::size_t>(batches, limits_.threads));
  }

  void gather(query::node_view& chain) {
    const bool looks_below = target_.first > 0;
    const int threads = gathering_threads();
    std::deque<own_view> views;
    std::deque<gatherer> found;
    for (int thread = 0; thread < threads; ++thread) {
      if (looks_below && threads > 1) {
        // The chain has just changed, and the builder will drop this pass.
        if (!views.emplace_back(reading_.reader(thread), chain.node()).covers(target_)) return;
      }
      found.emplace_back(views.empty() ? chain : views.back().chain(), target_, space_);
    }
    chain_blocks blocks{chain};
    std::vector<std::int64_t> inputs(threads);
    reading_.run(
        threads, blocks, space_, [&](int thread) { return take_blocks(blocks, thread); },
        [&](int thread) { inputs[thread] = found[thread].add(reading_.batch(thread), *busy_); },
        [&](int thread) {
          return found[thread].hand_over() +
                 (looks_below ? records_per_look_up * inputs[thread] : 0);
        });
    if (has_read_blocks()) end_reading(pass_stage::joining);
  }

  void join() {
    const bucket_range round = space_.progress.round;
    do {
      begin_joins(round);
      if (joins_.empty()) break;
      join_some();
    } while (!is_on_disk_ && !space_.is_full());
    if (!joins_.empty() || round.first + buckets_begun_ < round.end) return;
    buckets_begun_ = 0;
    if (round.end < bucket_count) return begin_stage(pass_stage::gathering, {round.end});
    busy_.reset();
    begin_stage(pass_stage::reading_events, {});
  }

  /// A join takes a block of memory for each run, so on a long chain fewer run at once.
  void begin_joins(bucket_range round) {
    while (std::ssize(joins_) < space_.threads() && round.first + buckets_begun_ < round.end) {
      const int bucket = round.first + buckets_begun_;
      const std::size_t runs = space_.outputs.run_count(bucket) + space_.inputs.run_count(bucket);
      if (joins_.size() * runs * run_files::block_bytes > limits_.join_bytes) return;
      joins_.emplace_back(space_, bucket);
      ++buckets_begun_;
    }
  }

  void join_some() {
    const auto count = static_cast<int>(joins_.size());
    std::vector<char> has_more(count);
    in_parallel(count, [&](int thread) {
      has_more[thread] = std::next(joins_.begin(), thread)->join_some(limits_.step_records) ? 1 : 0;
    });
    auto each = joins_.begin();
    for (const char goes_on : has_more) {
      each->hand_over();
      if (goes_on != 0) {
        ++each;
        continue;
      }
      space_.outputs.forget(each->bucket());
      space_.inputs.forget(each->bucket());
      each = joins_.erase(each);
    }
    // This gives the finished buckets' room back.
    if (is_on_disk_ && std::ssize(joins_) < count) space_.checkpoint();
  }

  void read_events(query::node_view& chain) {
    if (!notes_) {
      notes_.emplace(
          space_.notes, bucket_range{},
          [&round = space_.progress.round, from = space_.progress.next](const event_note& note) {
            return round.contains(note.bucket) && note.at >= from;
          });
    }
    chain_blocks blocks{chain};
    std::deque<event_reader> readers;
    for (int thread = 0; thread < space_.threads(); ++thread)
      readers.emplace_back(space_, reading_.batch(thread));
    reading_.run(
        space_.threads(), blocks, space_,
        [&](int thread) { return readers[thread].take(*notes_, blocks); },
        [&](int thread) { readers[thread].make_events(); },
        [&](int thread) { return readers[thread].hand_over(); });
    if (notes_->peek() != nullptr) return;
    notes_.reset();
    // A restart must not read the last transaction's events again.
    space_.progress.next = {never};
    end_reading(pass_stage::writing);
  }

  /// After a power cut, the store may lack rows of rounds that the temporary files call done.
  void begin_writer(storage::database& connection) {
    const int bucket = bucket_of_key(writer_.emplace(connection, target_).resumes_at());
    if (stage() < pass_stage::reading_events || bucket >= space_.progress.round.first) return;
    if (space_.progress.drops_notes) throw scratch_lost{"the notes of a lost round are gone"};
    begin_round_of_keys(bucket);
  }

  void begin_round_of_keys(int first_bucket) {
    for (int bucket = 0; bucket < bucket_count; ++bucket) space_.events.forget(bucket);
    begin_stage(pass_stage::reading_events, {first_bucket});
  }

  /// This waits for the step after the round's last, by when its rows are saved.
  void begin_next_round() {
    is_round_written_ = false;
    folder_.reset();
    share_folded_ = 0;
    begin_round_of_keys(space_.progress.round.end);
  }

  /// Returns whether the round has more. With no segment below, it does not use the connection.
  bool fold(storage::database& connection) {
    if (!folder_) folder_.emplace(space_, *writer_);
    return folder_->fold_some(connection, basis_, limits_.step_records);
  }

  change take_folded(bool has_more, storage::database& connection) {
    is_round_written_ = !has_more;
    share_folded_ = folder_->share_done();
    if (is_round_written_) {
      const int end = space_.progress.round.end;
      end == bucket_count
          ? writer_->finish()
          : writer_->end_keys_below(static_cast<key>(end) << (key_bits - bucket_bits));
    }
    change rows = writer_->take_rows();
    // The next rows are made while these are saved.
    if (has_more && basis_.empty() && space_.threads() > 1)
      folding_ = std::async(std::launch::async, [this, &connection] { return fold(connection); });
    return rows;
  }

  build_limits limits_;
  bool is_on_disk_;
  workspace space_;
  reading_threads reading_;

  std::optional<sorted_stream<key_count>> keys_;
  std::optional<busy_filter> busy_;
  std::int64_t busy_outputs_ = 0;
  /// Keys that had outputs below the segment, and become busy in it.
  std::vector<key> newly_busy_;
  std::set<query::transaction_id> earlier_payers_;

  std::list<bucket_join> joins_;
  int buckets_begun_ = 0;

  std::optional<sorted_stream<event_note>> notes_;
  std::optional<account_writer> writer_;
  std::optional<event_folder> folder_;
  bool is_round_written_ = false;
  double share_folded_ = 0;
  /// It uses the members above, so it is the first to end.
  std::future<bool> folding_;
};

}  // namespace

std::unique_ptr<job> make_pass(const segment& target, stack below, scratch_place where,
                               const build_limits& limits) {
  return std::make_unique<pass>(target, std::move(below), std::move(where), limits);
}

}  // namespace dovetail::ledger
