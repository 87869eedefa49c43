//! The special registers. Those that differ from run to run on a card have values here that do not.

use ptxlens_parser::SpecialRegister;

use super::Core;
use crate::lanes::{LANES, Mask, row};
use crate::memory::address::RESERVED_SHARED;
use crate::program::op::{Slot, Wide};

/// What `%nsmid` says. Blocks are dealt out to them in turn.
const MULTIPROCESSORS: u64 = 8;
const WARPS_PER_MULTIPROCESSOR: u64 = 64;

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn special(
        &mut self,
        to: Wide,
        register: SpecialRegister,
        index: usize,
        active: Mask,
    ) {
        use SpecialRegister::*;
        let (mut high, below) = (0, |lane: usize| (1u32 << lane) - 1);
        let low = match register {
            Tid => self.setup.thread_ids[self.warp.index as usize]
                .get(index)
                .copied()
                .unwrap_or_default(),
            Laneid => row(|lane| lane as u32),
            LanemaskEq => row(|lane| 1 << lane),
            LanemaskLt => row(below),
            LanemaskLe => row(|lane| below(lane) | 1 << lane),
            LanemaskGe => row(|lane| !below(lane)),
            LanemaskGt => row(|lane| !below(lane) << 1),
            _ => {
                let value = self.uniform_special(register, index);
                high = (value >> 32) as u32;
                [value as u32; LANES]
            }
        };
        self.set(to.low, &low, active);
        if to.high != Slot::SINK {
            self.set(to.high, &[high; LANES], active);
        }
    }

    fn uniform_special(&self, register: SpecialRegister, index: usize) -> u64 {
        use SpecialRegister::*;
        let (shape, launch, block) = (self.setup.shape, self.setup.launch, self.block());
        let axis = |sizes: [u32; 3]| sizes.get(index).copied().map_or(0, u64::from);
        let shared_bytes = u64::from(self.setup.shared_end - RESERVED_SHARED);
        match register {
            Ntid => axis(shape.block),
            Ctaid => axis(block.id),
            Nctaid => axis(shape.grid),
            Clusterid => axis(block.id) / axis(shape.cluster_sizes()).max(1),
            Nclusterid => axis(shape.grid_in_clusters()),
            ClusterCtaid => axis(block.id) % axis(shape.cluster_sizes()).max(1),
            ClusterNctaid => axis(shape.cluster_sizes()),
            ClusterCtarank => self.warp.rank as u64,
            ClusterNctarank => shape.ranks().into(),
            IsExplicitCluster => shape.cluster.is_some().into(),
            Warpid => self.warp.index.into(),
            Nwarpid => WARPS_PER_MULTIPROCESSOR,
            Smid => block.index % MULTIPROCESSORS,
            Nsmid => MULTIPROCESSORS,
            Gridid => 1,
            // Time passes with the block's instructions.
            Clock64 | Globaltimer => block.instructions,
            Clock | GlobaltimerLo => block.instructions & u64::from(u32::MAX),
            ClockHi | GlobaltimerHi => block.instructions >> 32,
            Envreg if index == 1 => launch.workspace >> 32,
            Envreg if index == 2 => launch.workspace & u64::from(u32::MAX),
            DynamicSmemSize => launch.dynamic_shared_bytes,
            TotalSmemSize => shared_bytes,
            AggrSmemSize => shared_bytes + u64::from(RESERVED_SHARED),
            ReservedSmemOffsetEnd | ReservedSmemOffsetCap => RESERVED_SHARED.into(),
            // cooperative_groups keeps the scratch space of its larger tiles here.
            ReservedSmemOffset1 => 64,
            _ => 0,
        }
    }
}
