#include "actors/block_buffer/decode_queue.hpp"

namespace dovetail {

void decode_queue::reset(batch_id first_batch) {
  urgent_.clear();
  ordinary_.clear();
  waiting_bytes_ = 0;
  running_.clear();
  std::ranges::fill(loads_, load{});
  next_batch_ = std::max(next_batch_, first_batch);
}

void decode_queue::add(msg::arrived_block block, lane from) {
  waiting_bytes_ += block.size;
  (from == lane::tip ? urgent_ : ordinary_).push_back(std::move(block));
}

void decode_queue::finished(batch_id batch) {
  const auto done = running_.extract(batch);
  if (done.empty()) return;
  load& decoder = loads_[done.mapped().decoder];
  decoder.bytes -= done.mapped().bytes;
  --decoder.batches;
}

void decode_queue::feed(std::int64_t unsaved_bytes, turn& current) {
  while (waiting() > 0) {
    const bool urgent = !urgent_.empty();
    const auto lightest = std::ranges::min_element(loads_, {}, [&](const load& decoder) {
      return std::pair{!urgent && decoder.batches >= batches_per_decoder, decoder.bytes};
    });
    if (!urgent && lightest->batches >= batches_per_decoder) return;
    if (!urgent && unsaved_bytes - waiting_bytes_ >= ahead_bytes_max) return;

    auto& source = urgent ? urgent_ : ordinary_;
    msg::decode_blocks batch{next_batch_.take(), urgent};
    std::int64_t size = 0;
    while (!source.empty() && size < batch_bytes && batch.blocks.size() < batch_blocks) {
      size += source.front().size;
      batch.blocks.push_back(std::move(source.front()));
      source.pop_front();
    }
    const auto decoder = static_cast<std::int32_t>(lightest - loads_.begin());
    running_[batch.batch] = {static_cast<std::size_t>(decoder), size};
    waiting_bytes_ -= size;
    lightest->bytes += size;
    ++lightest->batches;
    current.send(to::decoder(decoder + 1), std::move(batch));
  }
}

}  // namespace dovetail
