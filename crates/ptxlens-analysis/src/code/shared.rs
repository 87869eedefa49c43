//! The addresses that the analysis gives to shared arrays.

use ptxlens_ir::VariableKey;
use ptxlens_ir::layout::{Placement, SharedLayout};

use ptxlens_ir::names::variable_name;

/// The address of the first array, so that no shared pointer is null.
pub(crate) const SHARED_START: i64 = 1 << 16;

pub(crate) struct SharedMemory<'k>(pub(crate) SharedLayout<'k>);

#[derive(Clone, Copy)]
pub(crate) struct SharedArray<'k>(pub(crate) Placement<'k>);

impl<'k> SharedMemory<'k> {
    pub(crate) fn offset_of(&self, key: VariableKey) -> Option<u64> {
        Some(self.0.find(key)?.offset)
    }

    pub(crate) fn is_dynamic(&self, key: VariableKey) -> bool {
        self.0.dynamic_arrays().iter().any(|array| array.key == key)
    }

    /// Such as ``byte 128 of `tile` ``.
    pub(crate) fn describe(&self, address: Option<i64>) -> String {
        match address.and_then(|address| self.array_at(address)) {
            Some((array, offset)) => format!("byte {offset} of `{}`", array.name()),
            None => "a shared word".to_owned(),
        }
    }

    /// The array that an address lies in, and the offset there.
    pub(crate) fn array_at(&self, address: i64) -> Option<(SharedArray<'k>, u64)> {
        let offset = u64::try_from(i64::from(address as u32) - SHARED_START).ok()?;
        let array = self.0.array_at(offset)?;
        Some((SharedArray(array), offset - array.offset))
    }

    /// Whether Triton laid out the shared memory and placed the barriers, so that the author cannot move them.
    pub(crate) fn is_tritons(&self) -> bool {
        self.0.dynamic_arrays().iter().any(|array| array.variable.name == "global_smem")
    }
}

impl SharedArray<'_> {
    pub(crate) fn name(self) -> String {
        variable_name(self.0.variable.name)
    }
}
