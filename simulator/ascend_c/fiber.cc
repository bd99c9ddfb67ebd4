#include "simulator/ascend_c/fiber.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

namespace kiln::simulator::ascend_c {
namespace {

// A debugger passes the timer's signal on in silence.
constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGVTALRM};
constexpr int kTicksPerSecond = 10;
constexpr size_t kGuardBytes = size_t{64} << 10;

// The watch's lock guards these.
std::mutex watch_mutex;
std::array<struct sigaction, NSIG> earlier_actions;
const std::function<bool()>* is_cancelled = nullptr;
Fiber* running = nullptr;
pid_t watched_thread = 0;

// glibc has gettid only from 2.30 on.
pid_t ThreadId() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace

Fiber::Watch::Watch(std::function<bool()> cancelled)
    : lock_(watch_mutex), cancelled_(std::move(cancelled)), signal_stack_(kGuardBytes) {
  is_cancelled = &cancelled_;
  watched_thread = ThreadId();
  const stack_t stack = {.ss_sp = signal_stack_.data(), .ss_size = kGuardBytes};
  sigaltstack(&stack, &earlier_stack_);
  struct sigaction action = {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (const int signal : kSignals) sigaction(signal, &action, &earlier_actions[signal]);

  sigevent event = {.sigev_signo = SIGVTALRM, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = watched_thread;
  timed_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  constexpr timespec kTick = {0, 1'000'000'000 / kTicksPerSecond};
  constexpr itimerspec kEveryTick = {kTick, kTick};
  if (timed_) timer_settime(timer_, 0, &kEveryTick, nullptr);
}

Fiber::Watch::~Watch() {
  if (timed_) timer_delete(timer_);
  for (const int signal : kSignals) sigaction(signal, &earlier_actions[signal], nullptr);
  sigaltstack(&earlier_stack_, nullptr);
}

Fiber::Fiber() : stack_(kStackBytes) { mprotect(stack_.data(), kGuardBytes, PROT_NONE); }

void Fiber::OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  Fiber* const fiber = ThreadId() == watched_thread ? running : nullptr;
  if (signal == SIGVTALRM) {
    if (fiber == nullptr) return;
    fiber->idle_ticks_ = fiber->idle_ticks_ + 1;
    if (fiber->in_kiln_ == 0) fiber->LeaveKiln();
    return;
  }
  if (fiber == nullptr) {
    sigaction(signal, &earlier_actions[signal], nullptr);
    raise(signal);
    return;
  }
  fiber->signal_ = signal;
  fiber->address_ = reinterpret_cast<uintptr_t>(info->si_addr);
  fiber->Leave(State::kCrashed);
}

void Fiber::LeaveKiln() {
  if (idle_ticks_ > 0 && (*is_cancelled)()) Leave(State::kCancelled);
  if (idle_ticks_ > kMostIdleSeconds * kTicksPerSecond) Leave(State::kStuck);
  in_kiln_ = 0;
}

void Fiber::Main() {
  running->in_kiln_ = 0;
  running->body_();
  running->Leave();
}

Fiber::State Fiber::Start(std::function<void()> body) {
  body_ = std::move(body);
  in_kiln_ = 1;
  idle_ticks_ = 0;
  getcontext(&own_);
  own_.uc_stack = {.ss_sp = stack_.data(), .ss_size = kStackBytes};
  makecontext(&own_, Main, 0);
  return Resume();
}

Fiber::State Fiber::Resume() {
  running = this;
  swapcontext(&caller_, &own_);
  running = nullptr;
  return state_;
}

void Fiber::Suspend() {
  state_ = State::kSuspended;
  swapcontext(&own_, &caller_);
}

void Fiber::Leave(State state) {
  in_kiln_ = 1;
  state_ = state;
  setcontext(&caller_);
  std::abort();
}

}  // namespace kiln::simulator::ascend_c
