//! Branches, calls and exits.

use super::interpret::Flow;
use super::warp::{Frame, Group, Wait};
use super::{Core, Step, Stop};
use crate::Error;
use crate::defects::Fault;
use crate::lanes::{Mask, ballot, first, join};
use crate::limits::MAX_CALL_DEPTH;
use crate::memory::address::SLOTS;
use crate::program::op::{Call, Op, Slot, Target};

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn jump(&mut self, target: u32, taken: Mask) -> Step<Flow> {
        let (rest, next) = (self.mask & !taken, self.pc + 1);
        if target > self.pc && rest != 0 {
            self.park(target, taken, Wait::None);
            (self.mask, self.rival) = (rest, self.rival.min(target));
            return Ok(Flow::Next);
        }
        if rest != 0 {
            self.park(next, rest, Wait::None);
            (self.mask, self.rival) = (taken, self.rival.min(next));
        }
        if target <= self.pc
            && let Some(wait) = self.back_edge(target)?
        {
            self.park(target, taken, wait);
            return Ok(Flow::Left);
        }
        self.pc = target;
        Ok(Flow::Jumped)
    }

    /// What the lanes wait for, if they must let others run. Those that look at memory and change none are spinning.
    #[inline(always)]
    fn back_edge(&mut self, target: u32) -> Step<Option<Wait>> {
        self.spend(target)?;
        let (has_polled, has_progressed) =
            (std::mem::take(&mut self.has_polled), std::mem::take(&mut self.has_progressed));
        Ok(match self.slice {
            _ if has_polled && !has_progressed => Some(Wait::Turn),
            0 => Some(if has_polled { Wait::Turn } else { Wait::None }),
            _ => None,
        })
    }

    #[inline(always)]
    fn spend(&mut self, target: u32) -> Step {
        self.slice = self.slice.saturating_sub(1);
        if self.block().instructions > self.setup.launch.budget {
            Err(self.over_budget(target))
        } else {
            Ok(())
        }
    }

    #[cold]
    pub(super) fn over_budget(&self, pc: u32) -> Stop {
        let (line, offset) = self.setup.program.places[pc as usize];
        Error::Budget {
            block: self.setup.shape.block_name(self.block().index),
            budget: self.setup.launch.budget,
            line,
            offset,
        }
        .into()
    }

    pub(super) fn jump_by_table(
        &mut self,
        index: Slot,
        targets: &[u32],
        active: Mask,
    ) -> Step<Flow> {
        self.require(index, active, Fault::UndefinedBranch);
        let (indices, mut rest) = (*self.row(index), active);
        while rest != 0 {
            let index = indices[first(rest)];
            let same = rest & ballot(|lane| indices[lane] == index);
            let Some(&target) = targets.get(index as usize) else {
                return Err(self.halt(Fault::BadJump, same, |who| {
                    format!("{who} takes entry {index} of a jump table that has {}", targets.len())
                }));
            };
            let wait = if target <= self.pc { self.back_edge(target)? } else { None };
            self.park(target, same, wait.unwrap_or(Wait::None));
            rest &= !same;
        }
        Ok(self.go_on_without(active))
    }

    pub(super) fn call(&mut self, call: &Call, active: Mask) -> Step<Flow> {
        self.spend(self.pc)?;
        match call.target {
            Target::Builtin(builtin, site) => {
                return self.builtin(builtin, site, call, active).map(|()| Flow::Next);
            }
            Target::Function(function) => self.enter_function(function, call, active)?,
            Target::Pointer(pointer) => {
                self.require(pointer.low, active, Fault::UndefinedBranch);
                let (low, high, mut rest) =
                    (*self.row(pointer.low), *self.row(pointer.high), active);
                let address = |lane| join(low[lane], high[lane]);
                while rest != 0 {
                    let target = address(first(rest));
                    let same = rest & ballot(|lane| address(lane) == target);
                    let Some(&function) = self.setup.program.by_address.get(&target) else {
                        return Err(self.halt(Fault::BadJump, same, |who| {
                            format!("{who} calls {target:#x}, which is no function of this module")
                        }));
                    };
                    self.enter_function(function, call, same)?;
                    rest &= !same;
                }
            }
        }
        Ok(self.go_on_without(active))
    }

    fn enter_function(&mut self, function: u32, call: &Call, mask: Mask) -> Step {
        let (callee, frame) =
            (&self.setup.program.functions[function as usize], self.frame_for(function, mask)?);
        let (registers, new) = (&mut self.machine.registers, &mut self.warp.frames[frame]);
        new.lanes |= mask;
        registers.clear(new.base, callee.lasting_rows, mask, self.setup.tracks_undefined);
        for (parameter, argument) in callee.parameters.iter().zip(&call.arguments) {
            parameter
                .iter()
                .zip(argument)
                .for_each(|(to, from)| registers.copy(to.at(new.base), from.at(self.base), mask));
        }
        self.warp.groups.push(Group {
            pc: callee.entry,
            mask,
            frame: frame as u32,
            wait: Wait::None,
        });
        Ok(())
    }

    fn frame_for(&mut self, function: u32, mask: Mask) -> Step<usize> {
        let (program, frames) = (self.setup.program, &self.warp.frames);
        let is_same = |it: &Frame| {
            it.lanes != 0
                && it.depth > 0
                && (it.parent, it.call, it.function) == (self.frame, self.pc, function)
        };
        if let Some(frame) = frames.iter().position(is_same) {
            return Ok(frame);
        }
        let (caller, locals) = (frames[self.frame as usize], |function: u32| {
            program.functions[function as usize].locals.len() as u32
        });
        let (depth, first_slot) = (caller.depth + 1, caller.first_slot + locals(caller.function));
        if depth > MAX_CALL_DEPTH || first_slot + locals(function) > SLOTS {
            return Err(self.halt(Fault::StackOverflow, mask, |who| {
                format!("{who} overflows its stack, {depth} calls deep")
            }));
        }
        let index = frames.iter().position(|frame| frame.lanes == 0).unwrap_or(frames.len());
        let base = self.machine.registers.allocate(program, function)?;
        self.warp.frames.resize(self.warp.frames.len().max(index + 1), Frame::default());
        self.warp.frames[index] = Frame {
            base,
            function,
            parent: self.frame,
            call: self.pc,
            depth,
            first_slot,
            lanes: 0,
        };
        Ok(index)
    }

    pub(super) fn leave_function(&mut self, active: Mask) -> Flow {
        let (program, frame) = (self.setup.program, self.warp.frames[self.frame as usize]);
        let caller = self.warp.frames[frame.parent as usize].base;
        if let Op::Call(call) = &program.instructions[frame.call as usize].op {
            for (result, place) in
                program.functions[frame.function as usize].results.iter().zip(&call.results)
            {
                result.iter().zip(place).for_each(|(from, to)| {
                    self.machine.registers.copy(to.at(caller), from.at(frame.base), active)
                });
            }
        }
        self.leave_frame(self.frame, active);
        self.warp.groups.push(Group {
            pc: frame.call + 1,
            mask: active,
            frame: frame.parent,
            wait: Wait::None,
        });
        self.go_on_without(active)
    }

    fn leave_frame(&mut self, frame: u32, mask: Mask) {
        let frame = &mut self.warp.frames[frame as usize];
        frame.lanes &= !mask;
        if frame.lanes == 0 {
            self.machine.registers.release(frame.function, frame.base);
        }
    }

    pub(super) fn exit(&mut self, active: Mask) -> Flow {
        let mut frame = self.frame;
        for _ in 0..=self.warp.frames[frame as usize].depth {
            self.leave_frame(frame, active);
            frame = self.warp.frames[frame as usize].parent;
        }
        self.warp.live &= !active;
        self.activity.changed = true;
        self.leave_barriers(active);
        self.go_on_without(active)
    }
}
