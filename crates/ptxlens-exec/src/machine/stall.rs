//! What to say of a cluster in which nothing can move.

use std::hash::{Hash, Hasher};

use super::warp::{Group, Wait};
use super::{Activity, Cluster, Core, Machine, Port, Step, Stop};
use crate::defects::Fault;
use crate::lanes::first;
use crate::program::op::{Op, Space};
use crate::setup::Setup;

impl Cluster {
    /// Reports lanes that wait for the rest of a mask, and lets them go on. False if there are none.
    pub(crate) fn unstick(
        &mut self,
        setup: &Setup<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
    ) -> Step<bool> {
        let mut any = false;
        self.for_each_warp(setup, machine, port, &mut Activity::default(), |core| {
            any |= core.abandon_company();
            Ok(())
        })?;
        Ok(any)
    }

    /// Reports a deadlock, at a thread that spins if there is one: the others are likely to wait for it.
    pub(crate) fn deadlock(
        &mut self,
        setup: &Setup<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
    ) -> Step {
        let activity = &mut Activity::default();
        self.for_each_warp(setup, machine, port, activity, |core| core.report_spin())?;
        self.for_each_warp(setup, machine, port, activity, |core| core.report_barrier())
    }

    /// Fails with the loop that a thread spins in.
    pub(crate) fn exhaust(
        &mut self,
        setup: &Setup<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
    ) -> Step {
        self.for_each_warp(setup, machine, port, &mut Activity::default(), |core| {
            core.warp.last_poll.map_or(Ok(()), |poll| Err(core.over_budget(poll.pc)))
        })
    }

    /// Hashes all that decides what its threads do next, but for memory.
    pub(crate) fn hash_state(&self, setup: &Setup<'_>, machine: &Machine, state: &mut impl Hasher) {
        for warp in &self.warps {
            warp.groups.iter().for_each(|group| (group.pc, group.mask, group.frame).hash(state));
            for frame in warp.frames.iter().filter(|frame| frame.lanes != 0) {
                machine.registers.rows[frame.base as usize..]
                    [..setup.program.functions[frame.function as usize].rows as usize]
                    .hash(state);
            }
        }
    }
}

impl Core<'_, '_, '_> {
    fn report_spin(&mut self) -> Step {
        let spins =
            self.warp.groups.iter().any(|group| matches!(group.wait, Wait::Turn | Wait::None));
        let Some(poll) = self.warp.last_poll.filter(|_| spins) else { return Ok(()) };
        (self.pc, self.frame) = (poll.pc, poll.frame);
        let is_mbarrier =
            matches!(self.setup.program.instructions[poll.pc as usize].op, Op::Mbarrier(_));
        Err(
            match self
                .mbarrier_state(poll.address as u32)
                .filter(|_| is_mbarrier && poll.space == Space::Shared)
            {
                Some(state) => self.halt(Fault::MbarrierDeadlock, poll.mask, |who| {
                    format!("{who} waits for ever at an mbarrier {state}")
                }),
                None => {
                    let place = self.element_at(poll.space, poll.address, 4);
                    self.halt(Fault::SpinDeadlock, poll.mask, |who| format!("{who} waits for ever for a change of {place}, which no thread can still make"))
                }
            },
        )
    }

    fn report_barrier(&mut self) -> Step {
        let Some(group) = self.warp.groups.iter().min_by_key(|group| group.pc) else {
            return Ok(());
        };
        let other = self.warp.groups.iter().map(|other| other.pc).find(|&pc| pc != group.pc);
        self.adopt(&Group { wait: Wait::None, ..*group });
        let barrier = match &self.setup.program.instructions[self.pc as usize].op {
            Op::Barrier(barrier) => {
                let of_lane = |slot| self.row(slot)[first(self.mask)];
                format!(
                    "barrier {} for {} threads",
                    of_lane(barrier.id),
                    barrier.count.map_or("all".to_owned(), |count| of_lane(count).to_string())
                )
            }
            Op::ClusterWait => "the cluster's barrier".to_owned(),
            _ => "the other warps of its warpgroup".to_owned(),
        };
        let fault = if other.is_some() { Fault::DivergentBarrier } else { Fault::BarrierDeadlock };
        self.report(fault, self.mask, other, |who| {
            format!("{who} waits for ever at {barrier}: those that are missing wait elsewhere")
        });
        Err(Stop::Halt)
    }
}
