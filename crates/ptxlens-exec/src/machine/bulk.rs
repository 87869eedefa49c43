//! Bulk copies, of bytes or of a tensor's tile. One lane issues a copy, and its pieces are moved 32 at a time.

use ptxlens_parser::Type;

use super::access::{Access, Action, Addresses};
use super::copies::{Effect, engine};
use super::{Core, Step};
use crate::defects::Fault;
use crate::lanes::{LANES, Mask, lanes};
use crate::memory::address;
use crate::program::op::{BulkCopy, Engine, Extent, Ordering, Reduction, Space, Update};
use crate::race::Agent;
use crate::{TensorElement, TensorMap};

const PIECE_BYTES: u32 = 16;
const TILE_ALIGNMENT: u64 = 128;
/// More than any block's shared memory.
const MOST_BYTES: u64 = 256 << 10;

/// Where each piece comes from and goes to. What lies outside a tensor has no address.
struct Plan {
    pieces: Vec<[Option<u64>; 2]>,
    piece_bytes: u32,
    spaces: [Option<Space>; 2],
    /// What a piece from outside the tensor holds.
    fill: u128,
    element: Option<Type>,
}

impl Core<'_, '_, '_> {
    pub(super) fn bulk_copy(&mut self, copy: &BulkCopy, active: Mask) -> Step {
        let sides = [self.addresses(&copy.from, active), self.addresses(&copy.to, active)];
        for lane in lanes(active) {
            match self.plan(copy, &sides, lane)? {
                Ok(plan) => self.issue(copy, &plan, lane)?,
                Err(rule) => {
                    return Err(self.halt(Fault::BadCopy, 1 << lane, |who| {
                        format!("{who} starts a bulk copy that is not valid: {rule}")
                    }));
                }
            }
        }
        Ok(())
    }

    fn plan(
        &mut self,
        copy: &BulkCopy,
        sides: &[Addresses; 2],
        lane: usize,
    ) -> Step<Result<Plan, String>> {
        let corner = match &copy.extent {
            Extent::Tile(corner) => corner
                .iter()
                .map(|&slot| i64::from(self.row(slot)[lane] as i32))
                .collect::<Vec<_>>(),
            &Extent::Bytes(size) => {
                return Ok(plan_bytes(
                    sides,
                    lane,
                    self.row(size)[lane].into(),
                    copy.reduction.and_then(|it| it.1),
                ));
            }
        };
        let is_load = copy.mbarrier.is_some();
        let (tensor, shared) =
            (&sides[usize::from(!is_load)], sides[usize::from(is_load)].get(lane));
        let mut words = Addresses { space: tensor.space, ..Addresses::default() };
        (0..LANES).for_each(|word| words.put(word, tensor.get(lane).wrapping_add(4 * word as u64)));
        self.access(
            &Access { issuer: Some(lane as u8), ..Access::new(copy.site + 2, 4, Action::Load) },
            &words,
            Mask::MAX,
        )?;
        let map = TensorMap::decode(&self.machine.payload.words[0]);
        let map = map.ok_or_else(|| {
            self.unsupported(
                "cp.async.bulk.tensor",
                "interleaved layouts and packed types of tensor maps are not supported",
            )
        })?;
        Ok(match map.fault() {
            Some(rule) => Err(format!("of its tensor map, {rule}")),
            None if map.rank != corner.len() => Err(format!(
                "it has {} coordinates, and its tensor map {} dimensions",
                corner.len(),
                map.rank
            )),
            None if !shared.is_multiple_of(TILE_ALIGNMENT) => Err(format!(
                "its tile must start at a multiple of {TILE_ALIGNMENT} bytes in shared memory"
            )),
            None => plan_tile(&map, &corner, shared as u32, is_load, copy.reduction.is_some()),
        })
    }

    fn issue(&mut self, copy: &BulkCopy, plan: &Plan, lane: usize) -> Step {
        let action = match copy.reduction {
            Some(Reduction(keyword, _)) => {
                let update = plan.element.and_then(|ty| Update::new(keyword, ty));
                Action::Update {
                    update: update.ok_or_else(|| {
                        self.unsupported(
                            "cp.reduce.async.bulk",
                            "the operation does not go with the type",
                        )
                    })?,
                    returns: false,
                }
            }
            None => Action::Store,
        };
        let Some(at) = &copy.mbarrier else {
            let engine = engine::bulk_copies(self.warp.index);
            self.carry_out(copy.site, plan, action, engine, lane, None)?;
            let moment = self.tick();
            self.take_off(Engine::BulkCopies, 1 << lane, Effect::Ends(engine, moment));
            return Ok(());
        };
        let mbarrier = self.addresses(&at.address, 1 << lane).low[lane];
        let ranks: Vec<_> = copy.multicast.map_or(vec![None], |ranks| {
            lanes(self.row(ranks)[lane] & 0xffff).map(|rank| Some(rank as u32)).collect()
        });
        for rank in ranks {
            self.carry_out(copy.site, plan, action, engine::signalling(mbarrier), lane, rank)?;
            let mut known = self.release(1 << lane);
            known.learn(
                self.block().index,
                Agent::Engine(engine::signalling(mbarrier)),
                self.setup.layout.time(self.block().now(self.setup.layout)),
            );
            let address = Addresses::all_at(
                rank.map_or(mbarrier, |rank| address::in_rank(mbarrier, rank)).into(),
                Some(Space::Shared),
            );
            self.complete_bytes(
                at.site,
                &address,
                1 << lane,
                plan.pieces.len() as u32 * plan.piece_bytes,
                &known,
            )?;
        }
        Ok(())
    }

    fn carry_out(
        &mut self,
        site: u32,
        plan: &Plan,
        action: Action,
        engine: u32,
        lane: usize,
        rank: Option<u32>,
    ) -> Step {
        let read = Access {
            engine: Some(engine),
            issuer: Some(lane as u8),
            ..Access::new(site, plan.piece_bytes, Action::Load)
        };
        let ordering =
            Ordering { is_strong: matches!(action, Action::Update { .. }), ..Ordering::default() };
        let write = Access { site: site + 1, action, ordering, ..read };
        for pieces in plan.pieces.chunks(LANES) {
            let (mut sides, mut masks) =
                (plan.spaces.map(|space| Addresses { space, ..Addresses::default() }), [0; 2]);
            for (index, &[from, to]) in pieces.iter().enumerate() {
                let to =
                    to.map(|to| rank.map_or(to, |rank| address::in_rank(to as u32, rank).into()));
                for (side, address) in [from.filter(|_| to.is_some()), to].into_iter().enumerate() {
                    sides[side].put(index, address.unwrap_or(0));
                    masks[side] |= Mask::from(address.is_some()) << index;
                }
            }
            self.access(&read, &sides[0], masks[0])?;
            if masks[0] != masks[1] {
                self.machine.payload.clear(!masks[0]);
                lanes(!masks[0])
                    .for_each(|index| self.machine.payload.put(index, plan.fill, plan.piece_bytes));
            }
            self.access(&write, &sides[1], masks[1])?;
        }
        Ok(())
    }
}

fn plan_bytes(
    sides: &[Addresses; 2],
    lane: usize,
    size: u64,
    element: Option<Type>,
) -> Result<Plan, String> {
    let starts = [sides[0].get(lane), sides[1].get(lane)];
    if starts.iter().chain([&size]).any(|number| !number.is_multiple_of(PIECE_BYTES.into()))
        || size > MOST_BYTES
    {
        return Err(format!(
            "its size, which is {size}, and both addresses must be multiples of 16, and it must fit in shared memory"
        ));
    }
    let piece_bytes = element.map_or(PIECE_BYTES, Type::bytes).clamp(1, PIECE_BYTES);
    let pieces = (0..size)
        .step_by(piece_bytes as usize)
        .map(|offset| starts.map(|start| Some(start.wrapping_add(offset))))
        .collect();
    Ok(Plan { pieces, piece_bytes, spaces: [sides[0].space, sides[1].space], fill: 0, element })
}

fn plan_tile(
    map: &TensorMap,
    corner: &[i64],
    shared: u32,
    is_load: bool,
    reduces: bool,
) -> Result<Plan, String> {
    let (size, element) = (map.element.bytes(), element_type(map.element));
    let counts: Vec<u64> =
        (1..map.rank).map(|axis| map.tile[axis].div_ceil(map.steps[axis]).into()).collect();
    let (row_bytes, rows) = (map.tile[0] * size, counts.iter().product::<u64>());
    if u64::from(row_bytes) * rows > MOST_BYTES {
        return Err("its tile must fit in shared memory".to_owned());
    }
    let (start, end) = (corner[0] * i64::from(size), i64::from(map.lengths[0]) * i64::from(size));
    let is_whole = start % i64::from(PIECE_BYTES) == 0
        && (end % i64::from(PIECE_BYTES) == 0 || start + i64::from(row_bytes) <= end);
    let (piece_bytes, mut pieces) =
        (if is_whole && !reduces { PIECE_BYTES } else { size }, Vec::new());
    for row in 0..rows {
        let (mut rest, mut line) = (row, Some(map.address));
        for (axis, count) in (1..).zip(&counts) {
            let index =
                u64::try_from(corner[axis] + (rest % count) as i64 * i64::from(map.steps[axis]))
                    .ok()
                    .filter(|&it| it < map.lengths[axis].into());
            (rest, line) = (
                rest / count,
                line.zip(index).map(|(line, index)| {
                    line.wrapping_add(index.wrapping_mul(map.strides[axis - 1]))
                }),
            );
        }
        for offset in (0..row_bytes).step_by(piece_bytes as usize) {
            let at = start + i64::from(offset);
            let global =
                line.filter(|_| (0..end).contains(&at)).map(|line| line.wrapping_add(at as u64));
            let shared = Some(
                map.swizzle.apply(shared.wrapping_add(row as u32 * row_bytes + offset)).into(),
            );
            pieces.push(if is_load { [global, shared] } else { [shared, global] });
        }
    }
    let nan = u128::MAX >> (129 - 8 * size);
    let fill = if map.fills_with_nan {
        (0..128).step_by(8 * size as usize).fold(0, |fill, shift| fill | nan << shift)
    } else {
        0
    };
    let spaces =
        if is_load { [Space::Global, Space::Shared] } else { [Space::Shared, Space::Global] };
    Ok(Plan { pieces, piece_bytes, spaces: spaces.map(Some), fill, element: Some(element) })
}

fn element_type(element: TensorElement) -> Type {
    match element {
        TensorElement::U8 => Type::U8,
        TensorElement::U16 => Type::U16,
        TensorElement::U32 => Type::U32,
        TensorElement::I32 => Type::S32,
        TensorElement::U64 => Type::U64,
        TensorElement::I64 => Type::S64,
        TensorElement::F16 => Type::F16,
        TensorElement::F32 => Type::F32,
        TensorElement::F64 => Type::F64,
        TensorElement::Bf16 => Type::Bf16,
    }
}
