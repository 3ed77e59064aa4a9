#include "messages/chain/hash_batch.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace dovetail;

TEST_CASE("hashes made two at a time equal OpenSSL's, at every length and in any company") {
  std::mt19937 random{1};
  bytes noise(20'000);
  for (std::uint8_t& byte : noise) byte = random() & 0xff;
  const auto part = [&](std::size_t size) {
    return byte_view{noise}.subspan(random() % 100, size);
  };

  for (std::size_t round = 0; round < 400; ++round) {
    CAPTURE(round);
    hash_batcher hasher;
    const bool with_long = round % 3 != 0;
    const byte_view long_message = part(round % 2 == 0 ? round : random() % 19'000);
    if (with_long) hasher.begin_long(long_message);
    for (int batch = 0; batch < 3; ++batch) {
      std::vector<hash_job> jobs(random() % 12);
      for (hash_job& job : jobs) {
        job = {part(random() % 4 == 0 ? round : random() % 200), random() % 2 == 0};
      }
      hasher.run(jobs);
      for (const hash_job& job : jobs) {
        REQUIRE(job.result == (job.twice ? sha256d(job.data) : sha256(job.data)));
      }
    }
    if (with_long) REQUIRE(hasher.finish_long() == sha256d(long_message));
  }
}
