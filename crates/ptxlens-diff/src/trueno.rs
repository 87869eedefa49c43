//! A report of trueno-explain, as one side of a comparison.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::snapshot::{Declared, Unsaved};
use crate::thresholds::rounded;
use crate::{KernelSnapshot, Snapshot};

#[derive(Deserialize)]
pub(crate) struct Trueno {
    name: String,
    registers: TruenoRegisters,
    warnings: Vec<IgnoredAny>,
    instruction_count: u32,
    estimated_occupancy: f64,
}

#[derive(Deserialize)]
struct TruenoRegisters {
    f32_regs: u32,
    f64_regs: u32,
    b32_regs: u32,
    b64_regs: u32,
    pred_regs: u32,
}

impl From<Trueno> for Snapshot {
    fn from(report: Trueno) -> Self {
        let TruenoRegisters { f32_regs, f64_regs, b32_regs, b64_regs, pred_regs } =
            report.registers;
        let declared = Declared {
            registers: [f32_regs, f64_regs, b32_regs, b64_regs, pred_regs]
                .map(u64::from)
                .iter()
                .sum(),
            instructions: report.instruction_count,
            warnings: report.warnings.len(),
        };
        let kernel = KernelSnapshot {
            name: report.name,
            instructions: Some(report.instruction_count),
            occupancy: Some(rounded(report.estimated_occupancy.clamp(0.0, 1.0) * 100.0)),
            unsaved: Unsaved {
                declared: Some(declared),
                is_from_trueno: true,
                ..Unsaved::default()
            },
            ..KernelSnapshot::default()
        };
        Self::new("", vec![kernel])
    }
}
