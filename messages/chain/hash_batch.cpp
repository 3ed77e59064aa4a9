#include "messages/chain/hash_batch.hpp"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <utility>

#include "messages/chain/sha_instructions.hpp"

namespace dovetail {
namespace {

void hash_alone(hash_job& job) { job.result = job.twice ? sha256d(job.data) : sha256(job.data); }

}  // namespace

void hash_batcher::lane::start(hash_job& job) {
  job_ = &job;
  again_ = job.twice;
  begin(job.data);
}

void hash_batcher::lane::begin(byte_view data) {
  constexpr std::size_t length_bytes = 8;
  const std::size_t rest = data.size() % sha::block_bytes;
  state_ = sha::initial_state;
  next_ = data.data();
  blocks_ = data.size() / sha::block_bytes;
  tail_blocks_ = rest + length_bytes < sha::block_bytes ? 1 : 2;
  // Two fills of a fixed size are plain stores, where one of either size would be a loop.
  std::fill_n(tail_.begin(), sha::block_bytes, 0);
  if (tail_blocks_ == 2) std::fill_n(tail_.begin() + sha::block_bytes, sha::block_bytes, 0);
  std::copy_n(data.last(rest).data(), rest, tail_.data());
  tail_[rest] = 0x80;
  boost::endian::store_big_u64(&tail_[tail_blocks_ * sha::block_bytes - length_bytes],
                               8 * data.size());
  if (blocks_ == 0) next_part();
}

void hash_batcher::lane::next_part() {
  if (tail_blocks_ > 0) {
    next_ = tail_.data();
    blocks_ = std::exchange(tail_blocks_, 0);
    return;
  }
  job_->result = sha::digest(state_);
  if (std::exchange(again_, false)) {
    begin(job_->result.data);
  } else {
    job_ = nullptr;
  }
}

template <std::size_t Count>
void hash_batcher::lane::advance(const std::array<lane*, Count>& lanes) {
  for (bool all_busy = true; all_busy;) {
    std::array<sha::stream, Count> streams{};
    std::size_t blocks = SIZE_MAX;
    for (std::size_t at = 0; at < Count; ++at) {
      streams[at] = {&lanes[at]->state_, lanes[at]->next_};
      blocks = std::min(blocks, lanes[at]->blocks_);
    }
    sha::compress(streams, blocks);
    for (lane* each : lanes) {
      each->next_ += blocks * sha::block_bytes;
      each->blocks_ -= blocks;
      if (each->blocks_ == 0) each->next_part();
      all_busy = all_busy && each->job_ != nullptr;
    }
  }
}

void hash_batcher::begin_long(byte_view message) {
  long_job_ = {message, true};
  if (sha::available()) first_.start(long_job_);
}

void hash_batcher::run(std::span<hash_job> jobs) {
  if (!sha::available()) {
    std::ranges::for_each(jobs, hash_alone);
    return;
  }
  for (hash_job& job : jobs) {
    (first_.job() == nullptr ? first_ : second_).start(job);
    if (second_.job() != nullptr) lane::advance<2>({&first_, &second_});
  }
  for (lane* each : {&first_, &second_}) {
    if (each->job() != nullptr && each->job() != &long_job_) lane::advance<1>({each});
  }
}

hash256 hash_batcher::finish_long() {
  if (!sha::available()) hash_alone(long_job_);
  if (first_.job() != nullptr) lane::advance<1>({&first_});
  return long_job_.result;
}

}  // namespace dovetail
