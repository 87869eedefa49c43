//! Shuffles, votes and the like, which wait for the lanes of their member mask, wherever those are in the code.

use std::mem::discriminant;

use ptxlens_ir::operation::ShuffleMode;
use smallvec::SmallVec;

use super::Core;
use super::interpret::Flow;
use super::registers::{Origin, Source};
use super::warp::{Group, Wait};
use crate::defects::Fault;
use crate::lanes::{
    ALL, LANES, Mask, Row, Undefined, ballot, blend, bytes_of_lane, first, has, lane_with_bytes,
    lanes, row, touched, whole,
};
use crate::program::op::{Collective, CollectiveKind, Op};

/// The source of a shuffle that is out of range.
const NONE: u32 = LANES as u32;

/// Lanes that have reached one instruction.
#[derive(Clone, Copy)]
struct Party<'p> {
    op: &'p Collective,
    base: u32,
    mask: Mask,
}

/// The operands of all lanes that meet.
#[derive(Default)]
struct Meeting {
    present: Mask,
    members: Row,
    value: [Row; 2],
    controls: [Row; 2],
    undefined: Undefined,
    origin: Origin,
}

#[derive(Default)]
struct Results {
    values: Row,
    flags: Mask,
    undefined: Undefined,
    origin: Origin,
}

impl<'c> Core<'c, '_, '_> {
    pub(super) fn collective(&mut self, op: &Collective, active: Mask) -> Flow {
        let party = Party { op, base: self.base, mask: active };
        self.setup.vectors.run(
            #[inline(always)]
            || {
                let members = self.members(party);
                let outsiders = active & ballot(|lane| !has(members[lane], lane));
                if outsiders != 0 {
                    let (lane, mask) = (first(outsiders), members[first(outsiders)]);
                    self.report(Fault::CallerOutsideMask, outsiders, None, |who| {
                        format!(
                            "{who} is lane {lane}, which its member mask {mask:#010x} leaves out"
                        )
                    });
                }
                if active != self.warp.live
                    && named(&members, active) & self.warp.live & !active != 0
                {
                    return self.suspend(active, Wait::Members);
                }
                self.meet(&[party]);
                Flow::Next
            },
        )
    }

    #[inline(always)]
    fn members(&self, party: Party<'_>) -> Row {
        party
            .op
            .members
            .map_or([party.mask; LANES], |slot| self.machine.registers.rows[slot.at(party.base)])
    }

    fn party(&self, group: &Group) -> Option<Party<'c>> {
        match (&group.wait, &self.setup.program.instructions[group.pc as usize].op) {
            (Wait::Members, Op::Collective(op)) => Some(Party {
                op,
                base: self.warp.frames[group.frame as usize].base,
                mask: group.mask,
            }),
            _ => None,
        }
    }

    /// Lets the lanes go on whose company has arrived or has exited.
    #[inline]
    pub(super) fn convene(&mut self) {
        if self.warp.groups.iter().any(|group| matches!(group.wait, Wait::Members | Wait::Warp)) {
            self.convene_members();
            self.convene_warp();
        }
    }

    fn convene_members(&mut self) {
        let parties: SmallVec<[_; 4]> =
            self.warp.groups.iter().filter_map(|group| self.party(group)).collect();
        let mut members = [0; LANES];
        parties.iter().for_each(|&party| blend(&mut members, &self.members(party), party.mask));
        let mut done = 0;
        for party in &parties {
            let alike = parties
                .iter()
                .filter(|it| discriminant(&it.op.kind) == discriminant(&party.op.kind))
                .fold(0, |all, it| all | it.mask);
            for lane in lanes(party.mask) {
                let company = alike & ballot(|other| members[other] == members[lane]);
                if !has(done, lane) && members[lane] & self.warp.live & !company == 0 {
                    self.release_members(company);
                    done |= company;
                }
            }
        }
    }

    fn release_members(&mut self, company: Mask) {
        let (mut parties, mut released) = (SmallVec::<[_; 4]>::new(), Vec::new());
        for index in 0..self.warp.groups.len() {
            let Some(party) =
                self.party(&self.warp.groups[index]).filter(|party| party.mask & company != 0)
            else {
                continue;
            };
            let (group, mask) = (&mut self.warp.groups[index], party.mask & company);
            parties.push(Party { mask, ..party });
            released.push(Group { pc: group.pc + 1, mask, frame: group.frame, wait: Wait::None });
            (self.pc, group.mask) = (group.pc, group.mask & !mask);
        }
        self.meet(&parties);
        self.warp.groups.retain(|group| group.mask != 0);
        self.warp.groups.extend(released);
    }

    fn convene_warp(&mut self) {
        let groups = &mut self.warp.groups;
        if groups.iter().all(|it| {
            matches!(it.wait, Wait::Warp) && (it.pc, it.frame) == (groups[0].pc, groups[0].frame)
        }) {
            groups.iter_mut().for_each(|group| group.wait = Wait::None);
        }
    }

    /// Reports a group whose company cannot come, and lets it go on alone. False if there is none.
    pub(super) fn abandon_company(&mut self) -> bool {
        let waiting = self
            .warp
            .groups
            .iter()
            .enumerate()
            .filter(|(_, group)| matches!(group.wait, Wait::Members | Wait::Warp));
        let Some((index, group)) = waiting.min_by_key(|(_, group)| group.pc) else { return false };
        let (party, mask) = (self.party(group), group.mask);
        let wanted = party.map_or(ALL, |party| named(&self.members(party), mask));
        let absent = self
            .warp
            .groups
            .iter()
            .find(|other| other.mask & wanted & !mask != 0)
            .map(|other| (other.pc, first(other.mask & wanted)));
        self.adopt(&Group { wait: Wait::None, ..*group });
        let fault = if party.is_some() { Fault::AbsentLanes } else { Fault::PartialWarp };
        self.report(fault, mask, absent.map(|it| it.0), |who| {
            format!("{who} waits for the lanes {wanted:#010x}, and lane {} never comes: it waits elsewhere", absent.map_or(0, |it| it.1))
        });
        party.into_iter().for_each(|party| self.meet(&[party]));
        self.warp.groups[index] =
            Group { pc: self.pc + 1, mask, frame: self.frame, wait: Wait::None };
        true
    }

    #[inline(always)]
    fn meet(&mut self, parties: &[Party<'_>]) {
        let mut meeting = Meeting::default();
        for &party @ Party { op, base, mask } in parties {
            let registers = &self.machine.registers;
            blend(&mut meeting.members, &self.members(party), mask);
            for (to, from) in meeting.value.iter_mut().chain(&mut meeting.controls).zip([
                op.value.low,
                op.value.high,
                op.controls[0],
                op.controls[1],
            ]) {
                blend(to, &registers.rows[from.at(base)], mask);
            }
            let undefined = registers.undefined[op.value.low.at(base)] & whole(mask);
            if undefined != 0 {
                (meeting.undefined, meeting.origin) =
                    (meeting.undefined | undefined, registers.origins[op.value.low.at(base)]);
            }
            meeting.present |= mask;
        }
        // One lane often waits for a flag and tells the others. What the lanes themselves have written is not ordered.
        if !self.warp.clock.is_uniform() {
            self.warp.clock.share(meeting.present, self.warp.live);
        }
        for &Party { op, base, mask } in parties {
            let results = match op.kind {
                CollectiveKind::Barrier => {
                    return meeting
                        .teams(meeting.present)
                        .for_each(|(team, _)| self.order_lanes(team));
                }
                CollectiveKind::Shuffle(mode) => {
                    meeting.shuffle(mode, mask, self.setup.tracks_undefined.then_some(self.pc))
                }
                kind => meeting.combine(kind, mask),
            };
            let registers = &mut self.machine.registers;
            registers.set(op.to.at(base), &results.values, mask);
            registers.mark(op.to.at(base), results.undefined, mask, results.origin);
            registers.set(op.flag.at(base), &row(|lane| has(results.flags, lane).into()), mask);
        }
    }

    /// Makes what each of these lanes has done happen before what the others do next.
    pub(super) fn order_lanes(&mut self, mask: Mask) {
        if !self.setup.finds_races {
            return;
        }
        if mask == self.warp.live {
            let moment = self.tick();
            self.warp.clock.pool(moment);
        } else {
            let known = self.release(mask);
            self.warp.clock.acquire(mask, self.warp.live, &known);
        }
    }
}

/// The lanes that any of these names.
#[inline(always)]
fn named(members: &Row, mask: Mask) -> Mask {
    (0..LANES).fold(0, |all, lane| all | if has(mask, lane) { members[lane] } else { 0 })
}

impl Meeting {
    /// The lanes of `mask` by their member masks, each with its members that are present.
    fn teams(&self, mut mask: Mask) -> impl Iterator<Item = (Mask, Mask)> {
        std::iter::from_fn(move || {
            let members = self.members[first(Some(mask).filter(|&mask| mask != 0)?)];
            let team = mask & ballot(|lane| self.members[lane] == members);
            mask &= !team;
            Some((team, (members | team) & self.present))
        })
    }

    #[inline(always)]
    fn source_lanes(&self, mode: ShuffleMode) -> Row {
        row(|lane| {
            mode.source_lane(lane as u32, self.controls[0][lane], self.controls[1][lane])
                .unwrap_or(NONE)
        })
    }

    /// With the shuffle's `pc`, it works out what is undefined too.
    #[inline(always)]
    fn shuffle(&self, mode: ShuffleMode, mask: Mask, pc: Option<u32>) -> Results {
        // A loop for each mode has no branch, and is vectorised.
        let chosen = match mode {
            ShuffleMode::Up => self.source_lanes(ShuffleMode::Up),
            ShuffleMode::Down => self.source_lanes(ShuffleMode::Down),
            ShuffleMode::Butterfly => self.source_lanes(ShuffleMode::Butterfly),
            ShuffleMode::Index => self.source_lanes(ShuffleMode::Index),
        };
        let sources = row(|lane| if chosen[lane] == NONE { lane as u32 } else { chosen[lane] });
        let values = row(|lane| self.value[0][sources[lane] as usize % LANES]);
        let mut results = Results {
            values,
            flags: ballot(|lane| chosen[lane] != NONE),
            undefined: 0,
            origin: self.origin,
        };
        let Some(pc) = pc else { return results };
        let absent = mask & ballot(|lane| !has(self.present, sources[lane] as usize % LANES));
        if absent != 0 {
            results.undefined = whole(absent);
            results.origin = Origin {
                source: Source::AbsentLane(sources[first(absent)] as u8),
                pc,
                is_computed: false,
            };
        }
        for lane in lanes(if self.undefined == 0 { 0 } else { mask }) {
            results.undefined |=
                lane_with_bytes(lane, bytes_of_lane(self.undefined, sources[lane] as usize));
        }
        results
    }

    fn combine(&self, kind: CollectiveKind, mask: Mask) -> Results {
        let [low, high] = &self.value;
        let mut results =
            Results { origin: Origin { is_computed: true, ..self.origin }, ..Results::default() };
        let (truth, unsure) = (ballot(|lane| low[lane] & 1 != 0), touched(self.undefined));
        for (team, company) in self.teams(mask) {
            let equal_to = |lane: usize| {
                company & ballot(|other| (low[other], high[other]) == (low[lane], high[lane]))
            };
            let (mut undefined, leader) =
                (if company & unsure != 0 { whole(team) } else { 0 }, first(company));
            let value = match kind {
                CollectiveKind::All | CollectiveKind::Any => {
                    let deciding =
                        company & if kind == CollectiveKind::Any { truth } else { !truth };
                    undefined = if deciding & !unsure != 0 { 0 } else { undefined };
                    ((deciding != 0) == (kind == CollectiveKind::Any)).into()
                }
                CollectiveKind::Uniform => [0, company].contains(&(company & truth)).into(),
                // Code masks off the bits of the lanes that have no item, which bytes are too coarse to follow.
                CollectiveKind::Ballot | CollectiveKind::MatchAny => {
                    undefined = whole(team & unsure);
                    company & truth
                }
                CollectiveKind::MatchAll if equal_to(leader) == company => {
                    results.flags |= team;
                    company
                }
                CollectiveKind::Reduce(scalar) => lanes(company)
                    .map(|lane| u64::from(low[lane]))
                    .reduce(|a, b| scalar.evaluate(&[a, b]))
                    .unwrap_or(0) as u32,
                CollectiveKind::Elect => {
                    results.flags |= team & 1 << leader;
                    leader as u32
                }
                _ => 0,
            };
            let values =
                if kind == CollectiveKind::MatchAny { row(equal_to) } else { [value; LANES] };
            blend(&mut results.values, &values, team);
            results.undefined |= undefined;
        }
        results
    }
}
