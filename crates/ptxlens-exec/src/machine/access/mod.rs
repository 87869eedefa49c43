//! The one way from a warp to memory. Every load, store, atomic and copy is checked and counted here.

mod device;
mod footprint;
mod instructions;
mod local;
mod log;
mod pattern;
mod payload;
mod place;
mod quiet;
mod races;
mod releases;
mod request;

pub(crate) use self::device::Device;
pub(super) use self::footprint::Footprint;
pub(crate) use self::log::Log;
use self::pattern::PatternId;
pub(super) use self::pattern::Patterns;
pub(super) use self::payload::{Payload, Plane};
use self::place::{Home, Place};
pub(super) use self::quiet::QuietReads;
use self::races::Actor;
pub(super) use self::releases::Releases;
use self::request::Request;
use super::registers::{Origin, Source};
use super::{Core, Step, Stop};
use crate::defects::Fault;
use crate::lanes::{LANES, Mask, Row, are_equal, ballot, first, join, row};
use crate::memory::address::{CONST_WINDOW, LOCAL_WINDOW, SHARED_WINDOW, SharedTag};
use crate::program::op::{Address, Ordering, Space, Update};

/// A cluster's way to global memory.
pub(crate) enum Port<'p, 'm> {
    Direct(&'p mut Device<'m>),
    /// Beside other clusters: it reads memory as it was, and logs the rest for later.
    Frozen(&'p Device<'m>, &'p mut Log),
}

impl<'m> Port<'_, 'm> {
    #[inline(always)]
    pub(super) fn device(&self) -> &Device<'m> {
        match self {
            Self::Direct(device) => device,
            Self::Frozen(device, _) => device,
        }
    }

    /// For what other clusters could tell the order of.
    pub(super) fn in_order(&mut self) -> Step<&mut Device<'m>> {
        match self {
            Self::Direct(device) => Ok(device),
            Self::Frozen(..) => Err(Stop::NeedsOrder),
        }
    }
}

/// What each lane does at its address.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) site: u32,
    pub(super) bytes: u32,
    pub(super) action: Action,
    pub(super) ordering: Ordering,
    /// What makes it, if it goes on beside the thread.
    pub(super) engine: Option<u32>,
    /// The lane that it is made for, if the others are only its pieces.
    pub(super) issuer: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Load,
    Store,
    Update { update: Update, returns: bool },
}

impl Access {
    #[inline(always)]
    pub(super) fn new(site: u32, bytes: u32, action: Action) -> Self {
        Self { site, bytes, action, ordering: Ordering::default(), engine: None, issuer: None }
    }

    #[inline(always)]
    fn writes(&self) -> bool {
        !matches!(self.action, Action::Load)
    }

    /// Whether the thread gets a value.
    #[inline(always)]
    fn returns(&self) -> bool {
        matches!(self.action, Action::Load | Action::Update { returns: true, .. })
    }

    #[inline(always)]
    fn words(&self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    fn verb(&self) -> &'static str {
        match self.action {
            Action::Load => "reads",
            Action::Store => "writes",
            Action::Update { .. } => "updates",
        }
    }

    fn acting(&self, mask: Mask) -> Mask {
        self.issuer.map_or(mask, |lane| 1 << lane)
    }
}

#[derive(Clone, Default)]
pub(super) struct Addresses {
    pub(super) low: Row,
    pub(super) high: Row,
    /// `None` for generic ones.
    pub(super) space: Option<Space>,
}

impl Addresses {
    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> u64 {
        join(self.low[lane], self.high[lane])
    }

    #[inline(always)]
    pub(super) fn put(&mut self, lane: usize, address: u64) {
        (self.low[lane], self.high[lane]) = (address as u32, (address >> 32) as u32);
    }

    pub(super) fn all_at(address: u64, space: Option<Space>) -> Self {
        Self { low: [address as u32; LANES], high: [(address >> 32) as u32; LANES], space }
    }

    #[inline(always)]
    pub(super) fn space_of(&self, lane: usize) -> Space {
        self.space.unwrap_or(match self.high[lane] {
            SHARED_WINDOW => Space::Shared,
            LOCAL_WINDOW => Space::Local,
            CONST_WINDOW => Space::Const,
            _ => Space::Global,
        })
    }
}

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn addresses(
        &mut self,
        &Address { base, offset, space }: &Address,
        active: Mask,
    ) -> Addresses {
        self.require(base.low, active, Fault::UndefinedAddress);
        let (low, high) = (self.row(base.low), self.row(base.high));
        let sum = row(|lane| low[lane].wrapping_add(offset as u32));
        let high = match space {
            None | Some(Space::Global) => row(|lane| {
                high[lane]
                    .wrapping_add((offset >> 32) as u32)
                    .wrapping_add((sum[lane] < low[lane]).into())
            }),
            _ => [0; LANES],
        };
        Addresses { low: sum, high, space }
    }

    /// Moves the payload. Gives the lanes that had no fault; the others read zeros and write nothing.
    pub(super) fn access(
        &mut self,
        access: &Access,
        addresses: &Addresses,
        active: Mask,
    ) -> Step<Mask> {
        self.setup.vectors.run(
            #[inline(always)]
            || self.access_by_array(access, addresses, active),
        )
    }

    #[inline(always)]
    fn access_by_array(
        &mut self,
        access: &Access,
        addresses: &Addresses,
        active: Mask,
    ) -> Step<Mask> {
        let (mut rest, mut done) = (active, [0; 3]);
        while rest != 0 {
            let lead = first(rest);
            let (space, address) = (addresses.space_of(lead), addresses.get(lead));
            let Some(place) =
                self.locate(space, address).ok().filter(|place| place.admits(access, address))
            else {
                self.report_access(access, space, address, lead);
                self.machine.payload.clear(1 << lead);
                rest &= rest - 1;
                continue;
            };
            let is_shared = matches!(place.home, Home::Shared { .. });
            let (mask, kind) = match place.home {
                Home::Buffer(_) | Home::Shared { .. } => {
                    let (pattern, start) = self.fit(access, addresses, &place, rest);
                    let request = &self.machine.patterns[pattern].request(access, start);
                    match place.home {
                        Home::Buffer(buffer) => {
                            self.access_global(buffer, request, pattern, address)?
                        }
                        Home::Shared { rank, .. } => self.access_shared(rank, request),
                        _ => {}
                    }
                    self.machine.patterns[pattern].hits +=
                        u64::from(!is_shared || request.mask == active);
                    (request.mask, usize::from(is_shared))
                }
                _ => (self.access_private(access, addresses, &place, rest), 2),
            };
            if self.setup.tracks_undefined && access.returns() {
                self.trace_undefined(addresses, mask, access.bytes, space);
            }
            (done[kind], rest) = (done[kind] | mask, rest & !mask);
            if is_shared && mask == active {
                return Ok(active);
            }
        }
        self.machine.tally.site(access.site, false).traffic.requests += u64::from(done[0] != 0);
        if done[1] != 0 {
            self.count_shared_parts(access, &addresses.low, done[1]);
        }
        Ok(done[0] | done[1] | done[2])
    }

    /// The pattern of the lanes of `rest` that are aligned and in the first one's array, and where its lowest lane is.
    #[inline(always)]
    fn fit(
        &mut self,
        access: &Access,
        addresses: &Addresses,
        place: &Place,
        rest: Mask,
    ) -> (PatternId, usize) {
        let (Addresses { low, high, .. }, lead, machine) =
            (addresses, first(rest), &mut *self.machine);
        let is_shared = matches!(place.home, Home::Shared { .. });
        let mut id = machine.patterns.find(
            self.setup.program,
            &mut machine.tally,
            access,
            is_shared,
            low,
            rest,
        );
        let is_one_window = addresses.space == Some(Space::Shared)
            || are_equal(high, &[high[lead]; LANES])
            || rest & ballot(|lane| high[lane] != high[lead]) == 0;
        if !(is_one_window && place.holds_all(&machine.patterns[id], low[lead], access.bytes)) {
            id = machine.patterns.find_apart(
                self.setup.program,
                &mut machine.tally,
                access,
                is_shared,
                low,
                place.neighbours(addresses, access.bytes, rest),
            );
        }
        (id, place.start + (place.offset + i64::from(machine.patterns[id].least)) as usize)
    }

    #[inline(always)]
    fn trace_undefined(&mut self, addresses: &Addresses, mask: Mask, bytes: u32, space: Space) {
        let payload = &mut self.machine.payload;
        let unsure = payload.undefined_lanes(bytes).0 & mask;
        if unsure != 0 && space != Space::Local {
            let lane = first(unsure);
            let skipped = payload.undefined_of_lane(lane, bytes).trailing_zeros() / 4 * 4;
            let source = Source::Memory(
                space,
                addresses.get(lane) + u64::from(skipped),
                (bytes - skipped).min(4) as u8,
            );
            payload.origin = Origin { source, pc: self.pc, is_computed: false };
        }
    }

    /// Banks are shared by all arrays, so a request that has lanes in several is costed as one.
    #[cold]
    fn count_shared_parts(&mut self, access: &Access, addresses: &Row, mask: Mask) {
        let offsets = row(|lane| SharedTag::of(addresses[lane]).offset(addresses[lane]) as u32);
        let machine = &mut *self.machine;
        let id = machine.patterns.find_apart(
            self.setup.program,
            &mut machine.tally,
            access,
            true,
            &offsets,
            mask,
        );
        machine.patterns[id].hits += 1;
    }

    #[inline(always)]
    fn actor(&self) -> Actor {
        let (block, layout) = (self.block(), self.setup.layout);
        Actor {
            block: block.index,
            warp: self.warp.index,
            moment: (self.setup.finds_races && block.has_time(layout)).then(|| block.now(layout)),
        }
    }

    #[inline(always)]
    fn access_shared(&mut self, rank: usize, request: &Request) {
        let access = request.access;
        if access.ordering.is_strong && access.returns() {
            let block = self.block().index;
            self.blocks[rank].releases.acquire(0, request, self.warp, block);
        }
        let block = &mut self.blocks[rank];
        let unwritten = self.setup.tracks_undefined.then_some(&mut block.unwritten);
        let changed =
            request.perform(&mut block.shared, unwritten, &mut self.machine.payload, false);
        if changed != 0 {
            (self.has_progressed, self.activity.changed) = (true, true);
        }
        if self.setup.finds_races {
            self.check_shared(rank, request, changed);
        }
        if access.ordering.is_strong && access.writes() {
            let (handed, block) = (self.handed_on(request), self.block().index);
            self.blocks[rank].releases.release(0, request, &handed, block);
        }
    }

    #[inline(always)]
    fn access_global(
        &mut self,
        buffer: usize,
        request: &Request,
        pattern: PatternId,
        address: u64,
    ) -> Step {
        let access = request.access;
        self.count_global(buffer, &access, pattern, address)?;
        if access.writes() && self.setup.tracks_undefined {
            self.require_output(buffer, request);
        }
        let is_ordered = access.ordering.is_strong
            && (access.returns()
                || matches!(access.action, Action::Store)
                || access.ordering.releases.is_some()
                || !self.warp.published.to_block.is_empty());
        let actor = self.actor();
        if is_ordered && access.returns() {
            self.port.in_order()?.releases.acquire(buffer, request, self.warp, actor.block);
        }
        let (machine, calls) = (&mut *self.machine, || self.warp.calls(self.frame));
        let changed = match self.port {
            Port::Direct(device) => device.perform(
                self.setup,
                buffer,
                request,
                actor,
                &self.warp.clock,
                Some(&mut machine.payload),
                &mut machine.tally.defects,
                calls,
            ),
            Port::Frozen(..) if is_ordered => return Err(Stop::NeedsOrder),
            Port::Frozen(device, log) => {
                if !access.writes() {
                    device.read(self.setup, buffer, request, &mut machine.payload);
                }
                if access.writes() || actor.moment.is_some() {
                    log.defer(buffer, request, actor, &self.warp.clock, &machine.payload, calls())?;
                }
                false
            }
        };
        // What a deferred write changes is not known yet, and the schedule must not depend on that.
        if access.writes() && (changed || !is_ordered) {
            (self.has_progressed, self.activity.changed, self.activity.changed_global) =
                (true, true, true);
        }
        if is_ordered && access.writes() {
            let handed = self.handed_on(request);
            self.port.in_order()?.releases.release(buffer, request, &handed, actor.block);
        }
        Ok(())
    }

    /// Padding that is copied along with its struct, and a register that a compiler stores unset, are no defects.
    #[inline(always)]
    fn require_output(&mut self, buffer: usize, request: &Request) {
        let (payload, access) = (&mut self.machine.payload, &request.access);
        let ((any, all), origin) = (payload.undefined_lanes(access.bytes), payload.origin);
        let faulty = request.mask
            & if origin.is_computed {
                any
            } else if origin.source == Source::Private {
                0
            } else {
                all
            };
        if faulty != 0 {
            payload.define(faulty);
            let element =
                self.port.device().element(buffer, request.offset(first(faulty)), access.bytes);
            self.report_undefined(Fault::UndefinedOutput, access.acting(faulty), origin, || {
                element
            });
        }
    }
}
