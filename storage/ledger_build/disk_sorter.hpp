#pragma once

// Sorts more records than memory holds. Each bucket's records are written in sorted, packed runs,
// and reading merges a bucket's runs. `work_records.hpp` says what a record must offer.

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <functional>

#include "storage/ledger_build/run_files.hpp"

namespace dovetail::ledger {

template <class Record>
class disk_sorter final : public run_files {
public:
  using run_files::run_files;

  void add(const Record& record, int bucket) { added_[bucket].push_back(record); }
  std::size_t added_bytes() const {
    std::size_t count = 0;
    for (const auto& records : added_) count += records.size();
    return count * sizeof(Record);
  }

  void pack(int bucket) override {
    std::vector<Record> records = std::exchange(added_[bucket], {});
    if (records.empty()) return;
    boost::sort::pdqsort_branchless(records.begin(), records.end());
    if constexpr (requires { Record::join_equals(records); }) Record::join_equals(records);
    run_frame frame;
    if constexpr (requires { records[0].widen(frame); }) {
      for (const Record& each : records) each.widen(frame);
    }
    begin_run(bucket, frame);
    bytes block;
    std::size_t used = 0;
    Record before;
    for (const Record& each : records) {
      if (block.size() < used + each.packed_bytes_max())
        block.resize(block_bytes + each.packed_bytes_max());
      std::uint8_t* out = block.data() + used;
      each.pack(out, before, frame);
      used = out - block.data();
      if (used >= block_bytes) add_block(bucket, {block.data(), std::exchange(used, 0)});
    }
    if (used > 0) add_block(bucket, {block.data(), used});
  }

private:
  std::array<std::vector<Record>, bucket_count> added_;
};

/// The written records of some buckets, one bucket after another and each in order. It takes one
/// block of memory for each run of the bucket that it is in.
template <class Record>
class sorted_stream {
public:
  using filter = std::function<bool(const Record&)>;

  sorted_stream(disk_sorter<Record>& source, bucket_range buckets, filter wanted = {})
      : source_{source}, left_{buckets}, size_{source.size(buckets)}, wanted_{std::move(wanted)} {}

  /// The next record, until the next `pop`; null at the end.
  const Record* peek() {
    while (heap_.empty() && !has_ended_) open_next_bucket();
    return heap_.empty() ? nullptr : &heap_.front().from->record;
  }
  void pop() {
    if (advance(*heap_.front().from)) return sink({heap_.front().from});
    const head last = heap_.back();
    heap_.pop_back();
    if (!heap_.empty()) sink(last);
  }
  /// From 0 to 1.
  double share_read() const {
    return size_ > 0 ? static_cast<double>(bytes_read_) / static_cast<double>(size_) : 1;
  }

private:
  struct cursor {
    run_files::run_reader run;
    const std::uint8_t* at = nullptr;
    const std::uint8_t* end = nullptr;
    Record record;
  };
  struct head {
    cursor* from;
    /// Settles most comparisons without a look at the record.
    std::uint64_t lead = from->record.lead();

    bool operator<(const head& other) const {
      return lead != other.lead ? lead < other.lead : from->record < other.from->record;
    }
  };

  bool advance(cursor& next) {
    do {
      if (next.at == next.end) {
        const byte_view block = next.run.next_block();
        if (block.empty()) return false;
        next.at = block.data();
        next.end = block.data() + block.size();
        bytes_read_ += std::ssize(block);
      }
      next.record.unpack(next.at, next.run.frame());
    } while (wanted_ && !wanted_(next.record));
    return true;
  }

  /// Puts it in place of the heap's least.
  void sink(const head moved) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
      child += child + 1 < heap_.size() && heap_[child + 1] < heap_[child];
      if (!(heap_[child] < moved)) break;
      heap_[std::exchange(hole, child)] = heap_[child];
    }
    heap_[hole] = moved;
  }

  void open_next_bucket() {
    if (!cursors_.empty()) source_.close(left_.first - 1);
    cursors_.clear();
    has_ended_ = left_.first == left_.end;
    if (has_ended_) return;
    const int bucket = left_.first++;
    cursors_.reserve(source_.run_count(bucket));
    for (std::size_t run = 0; run < source_.run_count(bucket); ++run) {
      cursors_.push_back({{source_, bucket, run}});
      if (advance(cursors_.back())) heap_.push_back({&cursors_.back()});
    }
    std::sort(heap_.begin(), heap_.end());
  }

  disk_sorter<Record>& source_;
  bucket_range left_;
  bool has_ended_ = false;
  std::int64_t size_;
  std::int64_t bytes_read_ = 0;
  filter wanted_;
  std::vector<cursor> cursors_;
  std::vector<head> heap_;
};

}  // namespace dovetail::ledger
