#include "runner/pipe_feeder.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace peakmark {
namespace {

constexpr std::size_t kPieceBytes = 64 << 10;
using Piece = std::array<char, kPieceBytes>;

}  // namespace

PipeFeeder::PipeFeeder(Spool& spool) : spool_(spool), stop_(above_standard_streams(eventfd(0, 0))) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  reader_ = above_standard_streams(ends[0]);
  writer_ = above_standard_streams(ends[1]);
  fcntl(writer_.get(), F_SETFL, O_NONBLOCK);
  // Signals are for the main thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] {
    feed();
    writer_ = Descriptor();
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

PipeFeeder::~PipeFeeder() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

bool PipeFeeder::wait_for(int file, short event, int timeout_ms) const {
  std::array<pollfd, 2> waited{{{stop_.get(), POLLIN, 0}, {file, event, 0}}};
  poll(waited.data(), waited.size(), timeout_ms);
  return waited[0].revents == 0;
}

bool PipeFeeder::take(std::size_t most_bytes) {
  Piece piece;
  const ssize_t length = read(spool_.source, piece.data(), most_bytes);
  if (length < 0 && errno == EAGAIN) return true;
  spool_.has_ended = length <= 0;
  if (spool_.has_ended) return false;
  errno = ENOSPC;
  if (write(spool_.file.get(), piece.data(), length) != length) spool_.error_number = errno;
  spool_.bytes += length;
  return spool_.error_number == 0;
}

std::int64_t PipeFeeder::offer_without_taking() {
  if (!wait_for(spool_.source, POLLIN)) return -1;
  ssize_t length = tee(spool_.source, writer_.get(), kPieceBytes, SPLICE_F_NONBLOCK);
  if (length < 0) {
    Piece piece;
    length = recv(spool_.source, piece.data(), piece.size(), MSG_PEEK | MSG_DONTWAIT);
    if (length > 0) length = write(writer_.get(), piece.data(), length);
  }
  if (length <= 0) return 0;
  for (int unread = 0; ioctl(reader_.get(), FIONREAD, &unread) == 0 && unread == length;) {
    if (!wait_for(-1, 0, 1)) return -1;
  }
  return take(length) ? length : -1;
}

void PipeFeeder::feed() {
  std::int64_t given = spool_.bytes == 0 && !spool_.has_ended ? offer_without_taking() : 0;
  while (given >= 0 && wait_for(writer_.get(), POLLOUT)) {
    if (given == spool_.bytes &&
        (spool_.has_ended || !wait_for(spool_.source, POLLIN) || !take(kPieceBytes))) {
      return;
    }
    Piece piece;
    const ssize_t length = pread(spool_.file.get(), piece.data(), piece.size(), given);
    given += std::max<ssize_t>(write(writer_.get(), piece.data(), std::max<ssize_t>(length, 0)), 0);
  }
}

}  // namespace peakmark
