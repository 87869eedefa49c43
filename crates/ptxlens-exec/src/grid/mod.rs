//! Runs the clusters of a launch. The result is that of starting them in order, one when the last has ended or waits.

mod outcome;
mod parallel;
mod serial;

use std::sync::atomic::{AtomicU64, Ordering};

pub use self::outcome::{Outcome, Writer};
use self::parallel::Workers;
use self::serial::Residents;
use crate::machine::{Device, Machine, Step, Stop};
use crate::setup::Setup;
use crate::{Error, Memory};

/// The warp instructions between two reports of progress.
const PULSE: u64 = 1 << 20;

pub(crate) fn run(setup: &Setup<'_>, memory: &mut Memory<'_>) -> Result<Outcome, Error> {
    let (mut device, mut machine) = (Device::new(std::mem::take(memory)), Machine::new(setup));
    let run = Run { setup, ended: AtomicU64::new(0) };
    let outcome = match run.all(&mut device, &mut machine) {
        Err(Stop::Error(error)) => Err(*error),
        result => Ok(Outcome::new(setup, &mut device, machine.take_tally(setup), result.is_ok())),
    };
    *memory = device.memory;
    outcome
}

struct Run<'r> {
    setup: &'r Setup<'r>,
    /// Clusters, for the reports of progress.
    ended: AtomicU64,
}

impl Run<'_> {
    /// Clusters run side by side until that turns out to show. Then ever longer stretches run in order.
    fn all(&self, device: &mut Device<'_>, machine: &mut Machine) -> Step {
        let (clusters, mut residents) = (self.setup.shape.clusters(), Residents::default());
        let (mut next, mut stretch) = (0, 1u64);
        while next < clusters {
            let jobs = (clusters - next).min(self.setup.launch.jobs as u64) as usize;
            let mut until = clusters;
            if jobs > 1 {
                let tried = Workers::new(jobs).run(self, device, &mut machine.tally, &mut next)?;
                (until, stretch) =
                    (tried.saturating_add(stretch).min(clusters), stretch.saturating_mul(8));
            }
            self.ended.store(next, Ordering::Relaxed);
            residents.run(self, device, machine, &mut next, until)?;
        }
        Ok(())
    }

    fn end_cluster(&self) {
        self.ended.fetch_add(1, Ordering::Relaxed);
    }

    /// `last` is the machine's count of instructions at its last report.
    fn pulse(&self, machine: &Machine, last: &mut u64) -> Step {
        let Some(progress) =
            self.setup.launch.progress.filter(|_| machine.instructions - *last >= PULSE)
        else {
            return Ok(());
        };
        *last = machine.instructions;
        let blocks = self.ended.load(Ordering::Relaxed) * u64::from(self.setup.shape.ranks());
        if progress(blocks).is_break() { Err(Error::Interrupted.into()) } else { Ok(()) }
    }
}
