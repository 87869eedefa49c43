//! The instructions that reach global or shared memory, each with the pattern that its cost follows.
//!
//! `ld.global.v2.f32 {a, b}, [p+8]` is one site of 8 bytes at `p + 8`. `cp.async` is two: a global load and a shared
//! store.

use ptxlens_hardware::AccessPattern;
use ptxlens_ir::ids;
use ptxlens_ir::index::Table;
use ptxlens_parser::{Keyword, StateSpace};
use ptxlens_report::{AccessKind, Operation, Space, build};

use super::Spaces;
use super::fragments::{Fragment, lane_bytes};
use crate::code::{Inst, InstId, Kind, Operand};
use crate::ssa::Program;

/// `ldmatrix` reads a row of this many bytes for each address, and a matrix has eight rows.
const MATRIX_ROW_BYTES: u32 = 16;

ids! { pub(crate) SiteId; }

/// In the order of their instructions.
pub(crate) type Sites = Table<SiteId, Site>;

/// One instruction's access to one space.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) inst: InstId,
    pub(crate) space: Space,
    pub(crate) operation: Operation,
    pub(crate) base: Operand,
    pub(crate) offset: i64,
    /// Whether the address is computed in 32 bits.
    pub(crate) is_narrow: bool,
    /// The operand with which `cp.async` reads fewer bytes, or none.
    pub(crate) size: Option<Operand>,
    /// Per thread.
    pub(crate) bytes: Option<u32>,
    /// `None` where lanes' addresses do not decide the cost.
    pub(crate) pattern: Option<AccessPattern>,
    /// The lanes that supply addresses.
    pub(crate) lanes: u32,
    pub(crate) fragment: Option<Fragment>,
}

impl Site {
    pub(crate) fn kind(&self) -> AccessKind {
        build!(AccessKind {
            space: self.space,
            operation: self.operation,
            bytes: self.bytes.unwrap_or(0)
        })
    }
}

/// The first site of this instruction or a later one.
pub(crate) fn first_site_from(sites: &Sites, inst: InstId) -> SiteId {
    SiteId(sites.values().as_slice().partition_point(|site| site.inst < inst) as u32)
}

pub(crate) fn find_sites(program: &Program<'_>, spaces: &Spaces) -> Sites {
    let Program { code, values, .. } = program;
    let mut sites = Sites::default();
    for (id, inst) in code
        .effects()
        .filter(|(_, inst)| inst.op.kind.has_address() || inst.op.kind == Kind::BulkCopy)
    {
        let mut add = |space: Option<StateSpace>, operation, at: usize| {
            let (base, offset) =
                (code.source(inst, at), values.constant(code, code.source(inst, at + 1)));
            let space = match space.or(spaces.of(base)).map(StateSpace::base) {
                Some(StateSpace::Global) => Space::Global,
                Some(StateSpace::Shared) => Space::Shared,
                Some(_) => return,
                None => Space::Generic,
            };
            let bytes = bytes(program, inst);
            let is_narrow = base.value().is_some_and(|value| values.info[value].bits <= 32);
            let fragment = Fragment::of(code, inst);
            let pattern = match fragment {
                Some(fragment) => AccessPattern::new(space, fragment.piece_bytes),
                None => bytes.and_then(|bytes| pattern(inst, space, bytes)),
            };
            let has_size = inst.op.kind == Kind::AsyncCopy
                && code.sources(inst).len() > 5 + usize::from(inst.has(Keyword::L2CacheHint));
            let size = (has_size && operation == Operation::Load).then(|| code.source(inst, 5));
            sites.push(Site {
                size,
                inst: id,
                space,
                operation,
                base,
                offset: offset.unwrap_or(0),
                is_narrow,
                bytes,
                pattern,
                lanes: fragment.map_or_else(|| addressing_lanes(inst), Fragment::lanes),
                fragment,
            });
        };
        match inst.op.kind {
            Kind::Load | Kind::LoadMatrix | Kind::LoadFragment => {
                add(inst.op.space, Operation::Load, 0)
            }
            Kind::Store | Kind::StoreMatrix | Kind::StoreFragment => {
                add(inst.op.space, Operation::Store, 0)
            }
            Kind::Atomic => add(inst.op.space, Operation::Atomic, 0),
            _ => {
                add(
                    inst.mnemonic.and_then(|mnemonic| mnemonic.spaces().nth(1)),
                    Operation::Load,
                    2,
                );
                add(inst.op.space, Operation::Store, 0);
            }
        }
    }
    sites
}

fn bytes(Program { code, values, .. }: &Program<'_>, inst: &Inst<'_>) -> Option<u32> {
    let mnemonic = inst.mnemonic?;
    match inst.op.kind {
        Kind::BulkCopy if inst.has(Keyword::Tensor) => None,
        Kind::AsyncCopy | Kind::BulkCopy => {
            values.constant(code, code.source(inst, 4))?.try_into().ok()
        }
        Kind::LoadMatrix | Kind::StoreMatrix => Some(MATRIX_ROW_BYTES),
        Kind::LoadFragment | Kind::StoreFragment => lane_bytes(inst),
        _ => mnemonic.access_bytes(),
    }
}

fn pattern(inst: &Inst<'_>, space: Space, bytes: u32) -> Option<AccessPattern> {
    match inst.op.kind {
        Kind::BulkCopy | Kind::LoadFragment | Kind::StoreFragment => None,
        Kind::Load => AccessPattern::plain_load(space, bytes),
        _ => AccessPattern::new(space, bytes),
    }
}

fn addressing_lanes(inst: &Inst<'_>) -> u32 {
    match (inst.op.kind, inst.mnemonic) {
        (Kind::LoadMatrix | Kind::StoreMatrix, Some(mnemonic)) => {
            let is_double = mnemonic.shape().is_some_and(|shape| shape.m == 16 && shape.n == 16);
            u32::MAX >> 32u32.saturating_sub(mnemonic.repeats() * if is_double { 16 } else { 8 })
        }
        _ => u32::MAX,
    }
}
