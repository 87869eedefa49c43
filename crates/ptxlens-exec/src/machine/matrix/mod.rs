//! The instructions that a whole warp runs on matrices.

mod dot;
mod fragment;
mod product;
mod tiles;

use self::fragment::Matrix;
use super::interpret::Flow;
use super::warp::Wait;
use super::{Core, Step};
use crate::defects::Fault;
use crate::lanes::{ALL, Mask};
use crate::program::op::MatrixOp;

/// Room that is kept from one instruction to the next.
#[derive(Default)]
pub(super) struct Workspace {
    /// `a`, `b`, and `c`, which becomes `d`.
    operands: [Matrix; 3],
    /// A tile as it lies in memory, on each plane.
    bytes: [Vec<u8>; 2],
    factors: [dot::Factors; 2],
}

impl Core<'_, '_, '_> {
    pub(super) fn matrix(&mut self, op: &MatrixOp, active: Mask) -> Step<Flow> {
        if active != self.warp.live {
            return Ok(self.suspend(active, Wait::Warp));
        }
        if active != ALL {
            self.report(Fault::PartialWarp, active, None, |who| {
                format!("{who} is in a warp of which only {} lanes are left", active.count_ones())
            });
            return Err(super::Stop::Halt);
        }
        // Each lane's registers meet other lanes' addresses, so the lanes are in step before and after.
        let reaches_memory = !matches!(op, MatrixOp::Transpose { .. } | MatrixOp::Product(_));
        if reaches_memory {
            self.order_lanes(ALL);
        }
        let mut workspace = self.machine.matrices.take().unwrap_or_default();
        let done = self.setup.vectors.run(
            #[inline(always)]
            || match op {
                MatrixOp::Rows { site, address, matrices, transposes, is_store } => {
                    self.move_rows(*site, address, matrices, *transposes, *is_store)
                }
                &MatrixOp::Transpose { to, from } => {
                    self.transpose(to, from);
                    Ok(())
                }
                MatrixOp::Tile { site, address, stride, fragment, is_transposed, is_store } => self
                    .move_tile(
                        &mut workspace,
                        *site,
                        address,
                        *stride,
                        fragment,
                        *is_transposed,
                        *is_store,
                    ),
                MatrixOp::Product(product) => {
                    self.multiply(&mut workspace, product);
                    Ok(())
                }
                MatrixOp::Warpgroup(product) => self.multiply_in_warpgroup(&mut workspace, product),
            },
        );
        self.machine.matrices = Some(workspace);
        if reaches_memory {
            self.order_lanes(ALL);
        }
        done.map(|()| Flow::Next)
    }
}
