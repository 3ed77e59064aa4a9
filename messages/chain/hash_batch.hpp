#pragma once

#include "messages/chain/hash.hpp"

namespace dovetail {

struct hash_job {
  byte_view data;
  /// `sha256d` rather than `sha256`.
  bool twice = false;
  hash256 result;
};

/// Hashes many messages, two at a time where the processor has SHA instructions. Each of those
/// instructions waits for the one before, so a second message is hashed nearly for free. OpenSSL
/// has no call for that.
class hash_batcher {
public:
  hash_batcher() = default;
  hash_batcher(const hash_batcher&) = delete;
  hash_batcher& operator=(const hash_batcher&) = delete;

  void run(std::span<hash_job> jobs);

  /// Takes one message that is hashed bit by bit, beside the jobs of later calls.
  void begin_long(byte_view message);
  /// Its `sha256d`.
  hash256 finish_long();

private:
  /// One message on its way through the compression function.
  class lane {
  public:
    void start(hash_job& job);
    hash_job* job() const { return job_; }
    /// Goes on until one of the lanes has its result.
    template <std::size_t Count>
    static void advance(const std::array<lane*, Count>& lanes);

  private:
    void begin(byte_view data);
    void next_part();

    std::array<std::uint32_t, 8> state_{};
    /// The message's last bytes, padded to one or two blocks.
    std::array<std::uint8_t, 128> tail_{};
    const std::uint8_t* next_ = nullptr;
    std::size_t blocks_ = 0;
    std::size_t tail_blocks_ = 0;
    bool again_ = false;
    hash_job* job_ = nullptr;
  };

  hash_job long_job_;
  lane first_;
  lane second_;
};

}  // namespace dovetail
