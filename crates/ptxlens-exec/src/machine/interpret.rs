//! A warp's turn, and the loop over its operations.

use super::warp::{Group, Wait};
use super::{Core, Step, Stop};
use crate::Error;
use crate::defects::Fault;
use crate::lanes::{LANES, Mask, ballot, row};
use crate::memory::address::{self, SharedTag};
use crate::program::op::{Instruction, Op, Slot};

/// The back edges and calls of one turn.
const SLICE: u32 = 1024;

/// What becomes of the running group after an operation.
pub(super) enum Flow {
    Next,
    /// It goes on at the operation that it now names.
    Jumped,
    /// Its lanes are among the warp's groups again, or have exited.
    Left,
}

impl Core<'_, '_, '_> {
    pub(super) fn turn(&mut self) -> Step {
        self.wake();
        self.slice = SLICE;
        while self.slice > 0
            && let Some((group, rival)) = self.warp.take_next()
        {
            self.adopt(&group);
            (self.rival, self.activity.ran) = (rival, true);
            self.setup.vectors.run(
                #[inline(always)]
                || self.interpret(),
            )?;
            self.convene();
        }
        Ok(())
    }

    pub(super) fn adopt(&mut self, group: &Group) {
        (self.pc, self.mask, self.frame) = (group.pc, group.mask, group.frame);
        self.base = self.warp.frames[group.frame as usize].base;
    }

    fn wake(&mut self) {
        for index in 0..self.warp.groups.len() {
            let group = &mut self.warp.groups[index];
            let wait = std::mem::replace(&mut group.wait, Wait::None);
            match &wait {
                Wait::Turn => {}
                Wait::Barrier(pending) if pending.get().is_some() => {
                    let waiting = Group { wait: Wait::None, ..*group };
                    group.pc += 1;
                    self.adopt(&waiting);
                    pending.get().into_iter().for_each(|release| self.pass_barrier(release));
                }
                _ => group.wait = wait,
            }
        }
    }

    /// Puts some lanes among the warp's groups.
    #[inline]
    pub(super) fn park(&mut self, pc: u32, mask: Mask, wait: Wait) {
        if mask != 0 {
            self.warp.groups.push(Group { pc, mask, frame: self.frame, wait });
        }
    }

    /// Makes the active lanes wait here. The others go on without them.
    pub(super) fn suspend(&mut self, active: Mask, wait: Wait) -> Flow {
        self.park(self.pc, active, wait);
        self.go_on_without(active)
    }

    pub(super) fn go_on_without(&mut self, active: Mask) -> Flow {
        self.park(self.pc + 1, self.mask & !active, Wait::None);
        Flow::Left
    }

    #[inline(always)]
    pub(super) fn truth(&self, predicate: Slot) -> Mask {
        let values = self.row(predicate);
        ballot(|lane| values[lane] & 1 != 0)
    }

    #[inline(always)]
    fn interpret(&mut self) -> Step {
        let instructions = &self.setup.program.instructions[..];
        loop {
            let Instruction { op, guard } = &instructions[self.pc as usize];
            let active = match *guard {
                None => self.mask,
                Some((predicate, is_negated)) => {
                    self.require(predicate, self.mask, Fault::UndefinedBranch);
                    self.mask & (self.truth(predicate) ^ Mask::from(is_negated).wrapping_neg())
                }
            };
            match if active == 0 { Flow::Next } else { self.execute(op, active)? } {
                Flow::Next => self.pc += 1,
                Flow::Jumped => {}
                Flow::Left => return Ok(()),
            }
        }
    }

    #[inline(always)]
    fn execute(&mut self, op: &Op, active: Mask) -> Step<Flow> {
        let base = self.base;
        match op {
            &Op::Enter { block, length } => return Ok(self.enter(block, length)),
            &Op::Jump(target) => return self.jump(target, active),
            Op::JumpTable { index, targets } => return self.jump_by_table(*index, targets, active),
            Op::Call(call) => return self.call(call, active),
            Op::Return => return Ok(self.leave_function(active)),
            Op::Exit => return Ok(self.exit(active)),
            Op::Trap => {
                return Err(self.halt(Fault::Trap, active, |who| {
                    format!("{who} runs `trap`, which ends the launch")
                }));
            }
            Op::Move { to, from } => {
                self.machine.registers.copy(to.at(base), from.at(base), active)
            }
            Op::MoveWide { to, from } => {
                self.machine.registers.copy(to.low.at(base), from.low.at(base), active);
                self.machine.registers.copy(to.high.at(base), from.high.at(base), active);
            }
            Op::Repack { from, to } => {
                self.pack(from, active);
                self.unpack(to, active);
            }
            Op::Scalar(op) => self.compute(op, active),
            Op::Video(video) => self.video(video, active),
            &Op::Special { to, register, index } => {
                self.special(to, register, index.into(), active)
            }
            &Op::ActiveMask(to) => self.set(to, &[active; LANES], active),
            &Op::LocalAddress { to, local } => {
                let slot = self.warp.frames[self.frame as usize].first_slot + local;
                self.set(to, &[address::of_slot(slot); LANES], active);
            }
            &Op::Rank { to, address, rank } => self.rank(to, address, rank, active),
            Op::Argument { to, offset, bytes } => {
                self.machine
                    .payload
                    .broadcast(&self.setup.launch.arguments[*offset as usize..][..*bytes as usize]);
                self.unpack(to, active);
            }
            Op::Load(load) => self.load(load, active)?,
            Op::Store(store) => self.store(store, active)?,
            Op::Atomic(atomic) => self.atomic(atomic, active)?,
            Op::Collective(collective) => return Ok(self.collective(collective, active)),
            Op::Barrier(barrier) => return self.barrier(barrier, active),
            &Op::ClusterArrive { releases } => self.arrive_in_cluster(releases, active),
            Op::ClusterWait => return Ok(self.wait_in_cluster(active)),
            &Op::Fence(scope) => self.fence(scope, active),
            Op::Sleep => self.has_polled = true,
            Op::Mbarrier(mbarrier) => self.mbarrier(mbarrier, active)?,
            Op::Copy(copy) => self.copy(copy, active)?,
            Op::BulkCopy(copy) => self.bulk_copy(copy, active)?,
            &Op::Commit(engine) => self.commit(engine, active),
            &Op::Await(engine, groups) => return Ok(self.await_groups(engine, groups, active)),
            Op::Matrix(op) => return self.matrix(op, active),
            Op::Unsupported(refusal) => return Err(self.unsupported(&refusal.0, &refusal.1)),
        }
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn enter(&mut self, block: u32, length: u32) -> Flow {
        if self.pc >= self.rival {
            self.park(self.pc, self.mask, Wait::None);
            return Flow::Left;
        }
        let runs = &mut self.machine.tally.runs[block as usize];
        runs.warps += 1;
        runs.threads += u64::from(self.mask.count_ones());
        self.machine.instructions += u64::from(length);
        self.block_mut().instructions += u64::from(length);
        Flow::Next
    }

    fn rank(&mut self, to: Slot, address: Slot, rank: Option<Slot>, active: Mask) {
        let (addresses, own) = (self.row(address), self.warp.rank);
        let values = match rank.map(|rank| self.row(rank)) {
            Some(ranks) => row(|lane| address::in_rank(addresses[lane], ranks[lane])),
            None => row(|lane| SharedTag::of(addresses[lane]).rank().unwrap_or(own) as u32),
        };
        self.set(to, &values, active);
    }

    #[cold]
    pub(super) fn unsupported(&self, what: &str, reason: &str) -> Stop {
        Error::Unsupported {
            what: what.to_owned(),
            line: self.setup.program.places[self.pc as usize].0,
            reason: reason.to_owned(),
        }
        .into()
    }
}
