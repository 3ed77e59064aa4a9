#include "storage/ledger_build/run_files.hpp"

#include <fmt/format.h>

#include <boost/endian/conversion.hpp>
#include <random>

#include "storage/core/checksum.hpp"

namespace dovetail::ledger {
namespace {

constexpr std::size_t size_field_bytes = sizeof(std::uint32_t);

std::uint64_t block_seal(std::uint32_t salt, std::uint64_t position) {
  return (std::uint64_t{salt} << 32) + position;
}

}  // namespace

run_files::run_files(const scratch_place& place, const std::string& name) {
  for (int bucket = 0; bucket < bucket_count; ++bucket)
    buckets_.emplace_back(place, fmt::format("{}-{}", name, bucket));
}

void run_files::begin_run(int bucket, const run_frame& frame) {
  thread_local std::minstd_rand salts{std::random_device{}()};
  buckets_[bucket].next_run = {frame, static_cast<std::uint32_t>(salts()), buckets_[bucket].end()};
}

void run_files::add_block(int bucket, byte_view records) {
  run& open = buckets_[bucket].next_run;
  bytes& out = buckets_[bucket].unwritten;
  const auto size = static_cast<std::uint32_t>(records.size());
  if (out.empty()) {
    open.first_block_size = size;
  } else {
    boost::endian::store_little_u32(&out[out.size() - size_field_bytes], size);
  }
  const std::uint64_t seal = block_seal(open.salt, open.start + out.size());
  byte_writer{out}.raw(records).u32(storage::checksum(records, seal)).u32(0);
  open.size = static_cast<std::uint32_t>(out.size());
}

void run_files::write(int bucket) {
  bucket_file& target = buckets_[bucket];
  if (target.unwritten.empty()) return;
  target.file.append(std::exchange(target.unwritten, {}));
  target.file.close();
  target.runs.push_back(target.next_run);
}

std::int64_t run_files::size(bucket_range buckets) const {
  std::int64_t total = 0;
  for (int bucket = buckets.first; bucket < buckets.end; ++bucket)
    total += static_cast<std::int64_t>(buckets_[bucket].end() + buckets_[bucket].unwritten.size());
  return total;
}

std::int64_t run_files::unwritten_size() const {
  std::int64_t total = 0;
  for (const bucket_file& each : buckets_) total += std::ssize(each.unwritten);
  return total;
}

void run_files::forget(int bucket) {
  buckets_[bucket].runs = std::vector<run>{};
  buckets_[bucket].unwritten = bytes{};
}

void run_files::trim() {
  for (bucket_file& each : buckets_) {
    if (each.file.size() == each.end()) continue;
    each.file.cut_to(each.end());
    each.file.close();
  }
}

void run_files::save(byte_writer& out) const {
  static_assert(std::has_unique_object_representations_v<run>);
  for (const bucket_file& each : buckets_) {
    out.sized_bytes(
        {reinterpret_cast<const std::uint8_t*>(each.runs.data()), each.runs.size() * sizeof(run)});
  }
}

void run_files::restore(byte_reader& in) {
  for (bucket_file& each : buckets_) {
    const byte_view saved = in.sized_bytes();
    each.runs.resize(saved.size() / sizeof(run));
    std::ranges::copy(saved, reinterpret_cast<std::uint8_t*>(each.runs.data()));
  }
}

run_files::run_reader::run_reader(run_files& files, int bucket, std::size_t number)
    : file_{&files.buckets_[bucket].file} {
  const run& source = files.buckets_[bucket].runs[number];
  frame_ = source.frame;
  salt_ = source.salt;
  position_ = source.start;
  end_ = source.start + source.size;
  next_size_ = source.first_block_size;
}

byte_view run_files::run_reader::next_block() {
  if (position_ == end_) return {};
  const std::size_t sealed_size = next_size_ + storage::checksum_bytes;
  if (position_ + sealed_size + size_field_bytes > end_)
    throw scratch_lost{"a temporary file is damaged"};
  block_.resize(sealed_size + size_field_bytes);
  file_->read(position_, block_);
  const auto records =
      storage::unseal(byte_view{block_}.first(sealed_size), block_seal(salt_, position_));
  if (!records || records->empty()) throw scratch_lost{"a temporary file is damaged"};
  position_ += block_.size();
  next_size_ = boost::endian::load_little_u32(&block_[sealed_size]);
  return *records;
}

}  // namespace dovetail::ledger
