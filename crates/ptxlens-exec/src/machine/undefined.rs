//! Undefined values, which are carried byte by byte as in Memcheck (Seward and Nethercote, 2005), and reported only
//! where they decide something.

use ptxlens_ir::scalar::{IntegerOp, MAX_SOURCES, Scalar};
use ptxlens_parser::Type;

use super::Core;
use super::registers::{Origin, Source};
use crate::defects::Fault;
use crate::lanes::{
    Mask, Undefined, bytes_of_lane, lane_with_bytes, lanes, low_bytes, touched, whole,
};
use crate::program::op::{ScalarOp, Slot};

/// How the undefined bytes of the sources reach the result.
#[derive(PartialEq)]
enum Spread {
    /// Only to the bytes that change with them.
    Bytes,
    /// To all of it, unless nothing changes with them, as in a product with zero.
    AllOrNone,
    All,
}

fn spread(scalar: Scalar) -> Spread {
    use IntegerOp::*;
    match scalar {
        Scalar::Integer(
            And | Or | Xor | Not | Lop3 | Shl | Shr | Shf(..) | Bfe | Bfi | Prmt(_) | Brev
            | Szext(_),
            _,
        ) => Spread::Bytes,
        Scalar::Select(_)
        | Scalar::SelectBySign { .. }
        | Scalar::Resize { .. }
        | Scalar::Packed(..)
        | Scalar::Pack(_) => Spread::Bytes,
        Scalar::Integer(Mul(_) | Mad(_) | Dp4a { .. } | Dp2a { .. }, _) => Spread::AllOrNone,
        Scalar::Compare(compare) if compare.combine.is_some() => Spread::AllOrNone,
        _ if is_packed(scalar) => Spread::Bytes,
        _ => Spread::All,
    }
}

fn is_packed(scalar: Scalar) -> bool {
    use Type::*;
    matches!(scalar.signature().result, F16x2 | Bf16x2 | F32x2 | E4m3x2 | E5m2x2 | U16x2 | S16x2)
}

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn undefined(&self, slot: Slot) -> Undefined {
        self.machine.registers.undefined[slot.at(self.base)]
    }

    /// The undefined bytes of some rows together, and the most telling of their origins.
    pub(super) fn undefined_among(
        &self,
        slots: impl IntoIterator<Item = Slot>,
        active: Mask,
    ) -> (Undefined, Origin) {
        let (mut all, mut origin) = (0, Origin::default());
        for slot in slots {
            let undefined = self.undefined(slot) & whole(active);
            if undefined != 0 && origin.source == Source::Private {
                origin = self.machine.registers.origins[slot.at(self.base)];
            }
            all |= undefined;
        }
        (all, origin)
    }

    /// Sets which bytes of an operation's results are undefined. It must be called before the sources are overwritten.
    #[inline(always)]
    pub(super) fn propagate(&mut self, op: &ScalarOp, active: Mask) {
        let (undefined, base, lanes) =
            (&mut self.machine.registers.undefined[..], self.base, whole(active));
        let mut any = 0;
        for source in &op.sources[..op.source_count] {
            any |= undefined[source.low.at(base)] | undefined[source.high.at(base)];
        }
        if any & lanes != 0 {
            return self.propagate_undefined(op, active);
        }
        for slot in [op.to.low, op.to.high, op.flag] {
            undefined[slot.at(base)] &= !lanes;
        }
    }

    #[cold]
    fn propagate_undefined(&mut self, op: &ScalarOp, active: Mask) {
        let (signature, spread) = (op.scalar.signature(), spread(op.scalar));
        let mut sources = [[0; 2]; MAX_SOURCES];
        for (index, source) in op.sources[..op.source_count].iter().enumerate() {
            let bytes = signature.sources().get(index).map_or(1, |ty| ty.bits().div_ceil(8));
            sources[index] =
                [self.undefined(source.low) & low_bytes(bytes), self.undefined(source.high)];
        }
        let mut affected =
            active & touched(sources.as_flattened().iter().fold(0, |all, it| all | it));
        // CUB takes an exclusive sum from an inclusive one by subtracting the item again, whatever it is.
        if matches!(op.scalar, Scalar::Integer(IntegerOp::Sub, _)) {
            affected &= !(touched(sources[0][0]) & touched(sources[1][0]));
        }
        let slots =
            op.sources[..op.source_count].iter().flat_map(|source| [source.low, source.high]);
        let mut origin = self.undefined_among(slots, affected).1;
        origin.is_computed |= spread != Spread::Bytes || is_packed(op.scalar);
        // A debug build sets a bit field by masking whatever its byte held.
        let sets_field = origin.source == Source::Private
            && signature.result != Type::Pred
            && matches!(
                op.scalar,
                Scalar::Integer(IntegerOp::And | IntegerOp::Or | IntegerOp::Bfi, _)
            );
        let mut result = [whole(if spread == Spread::All { affected } else { 0 }); 2];
        for lane in lanes(affected).filter(|_| spread != Spread::All) {
            let is_undefined = |bits: u8| if sets_field { bits == u8::MAX } else { bits != 0 };
            let changed = self
                .probe(op, &sources, lane)
                .to_le_bytes()
                .into_iter()
                .rev()
                .fold(0, |bytes, bits| bytes << 1 | u32::from(is_undefined(bits)));
            let bytes =
                if spread == Spread::AllOrNone && changed != 0 { u8::MAX.into() } else { changed };
            result = [
                result[0] | lane_with_bytes(lane, bytes),
                result[1] | lane_with_bytes(lane, bytes >> 4),
            ];
        }
        let flag = whole(touched(result[0] | result[1]));
        for (slot, undefined) in [
            (op.to.low, result[0] & low_bytes(signature.result.bits().div_ceil(8))),
            (op.to.high, result[1]),
            (op.flag, flag),
        ] {
            self.machine.registers.undefined[slot.at(self.base)] &= !whole(active);
            self.machine.registers.mark(slot.at(self.base), undefined, active, origin);
        }
    }

    /// The bits of a lane's result that change when its undefined bytes are given other values.
    fn probe(&self, op: &ScalarOp, undefined: &[[Undefined; 2]; MAX_SOURCES], lane: usize) -> u64 {
        const FILLS: [u64; 4] = [0, u64::MAX, 0x7f7f_7f7f_7f7f_7f7f, 0x8080_8080_8080_8080];
        let actual = self.sources_of_lane(op, lane);
        let free = undefined.map(|[low, high]| {
            let bytes = bytes_of_lane(low, lane) | bytes_of_lane(high, lane) << 4;
            u64::from_le_bytes(std::array::from_fn(|byte| {
                if bytes >> byte & 1 == 1 { u8::MAX } else { 0 }
            }))
        });
        let with = |fill: u64| {
            op.scalar.evaluate(&std::array::from_fn::<_, MAX_SOURCES, _>(|index| {
                actual[index] & !free[index] | fill & free[index]
            }))
        };
        let value = op.scalar.evaluate(&actual);
        FILLS.into_iter().fold(0, |changed, fill| changed | with(fill) ^ value)
    }

    /// Reports the lanes in which a row that decides something is undefined.
    #[inline(always)]
    pub(super) fn require(&mut self, slot: Slot, active: Mask, fault: Fault) {
        let undefined = self.undefined(slot) & whole(active);
        if undefined != 0 {
            self.report_undefined(
                fault,
                touched(undefined),
                self.machine.registers.origins[slot.at(self.base)],
                String::new,
            );
        }
    }

    /// `place` says where the value is stored.
    #[cold]
    pub(super) fn report_undefined(
        &mut self,
        fault: Fault,
        mask: Mask,
        origin: Origin,
        place: impl FnOnce() -> String,
    ) {
        let source = match origin.source {
            Source::Private => "a register or private array that nothing has written".to_owned(),
            Source::Memory(space, address, bytes) => format!(
                "{}, which was never given a value",
                self.element_at(space, address, bytes.into())
            ),
            Source::AbsentLane(lane) => format!("lane {lane}, which takes no part in the shuffle"),
        };
        self.report(fault, mask, (origin.source != Source::Private).then_some(origin.pc), |who| {
            match fault {
                Fault::UndefinedAddress => format!("{who} makes an address from {source}"),
                Fault::UndefinedBranch => {
                    format!("{who} branches on a value that comes from {source}")
                }
                _ => format!("{who} writes to {} a value that comes from {source}", place()),
            }
        });
    }
}
