//! What a kernel may use, so that none can exhaust the host.

/// All buffers together, unless [`Memory::with_limit`](crate::Memory::with_limit) says otherwise.
pub(crate) const DEFAULT_MEMORY_BYTES: u64 = 8 << 30;
/// The registers and stacks of the blocks that one host thread has resident, in rows of 128 bytes.
pub(crate) const MAX_ROWS: usize = 16 << 20;
/// The race check takes at most this many times the size of the buffers, or `LEAST_SHADOW_BYTES` if that is more.
pub(crate) const SHADOW_FACTOR: u64 = 6;
pub(crate) const LEAST_SHADOW_BYTES: u64 = 64 << 20;
/// The heap of device `malloc`, as a driver sets it by default.
pub(crate) const HEAP_BYTES: u64 = 8 << 20;
/// What a launch's `printf` calls may write. The rest is dropped, with a note.
pub(crate) const MAX_OUTPUT_BYTES: usize = 16 << 20;
/// The warp instructions that one block may run, unless the launch says otherwise.
pub(crate) const DEFAULT_BUDGET: u64 = 1_000_000_000;
/// The threads that may be resident at once, when blocks wait for later ones. No card holds more.
pub(crate) const MAX_RESIDENT_THREADS: u64 = 400_000;
/// The blocks of a cluster.
pub(crate) const MAX_CLUSTER_BLOCKS: u64 = 16;
/// The calls on a thread's stack. A card's default stack of 1 KiB holds far fewer.
pub(crate) const MAX_CALL_DEPTH: u32 = 2048;
/// What one host thread may defer of a cluster that runs beside others. One that needs more runs alone.
pub(crate) const MAX_LOG_BYTES: usize = 128 << 20;
