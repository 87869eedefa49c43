use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Definition};

pub(super) const RULE: Definition = Definition {
    name: "deadlock",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "Threads wait for something that cannot come.",
    explanation: "\
        A barrier with too high a count, an mbarrier that expects more arrivals or bytes than it gets, or a \
        loop that polls a value which no thread can still change. On a card the kernel hangs.\n\n\
        Only a run finds it. The finding is certain: either no thread can move, or all of them have come back \
        to a state that they were in before. A loop that counts while it waits never repeats, and ends at the \
        run's budget instead.",
    fix_in_triton: None,
    block: "64",
    bad: "
__global__ void pass_on(volatile int* turn) {
  while (*turn != threadIdx.x + 1) {}
  *turn = threadIdx.x + 1;
}",
    good: "
__global__ void pass_on(volatile int* turn) {
  while (*turn != threadIdx.x) {}
  *turn = threadIdx.x + 1;
}",
    check: Check::OnlyInRuns,
};
