//! Clusters side by side, as a speculation. A batch runs against memory as it was, and its logs are then replayed in
//! order. If anything in it could tell the difference, the whole batch is dropped.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Run;
use crate::Error;
use crate::machine::{Activity, Cluster, Device, Log, Machine, Port, Step, Stop, Tally};
use crate::setup::Setup;

/// A batch ends when a log has this size, so that it is still in the host's cache when it is replayed.
const BATCH_BYTES: usize = 2 << 20;
/// The rounds without any change after which a cluster is left to the search for deadlocks.
const MOST_IDLE_ROUNDS: u32 = 4096;

/// Each is made on a thread of its own: what one thread allocates in a row shares cache lines, and workers that write to
/// the same line slow each other.
pub(super) struct Workers(Vec<Option<Box<Worker>>>);

struct Worker {
    machine: Machine,
    cluster: Cluster,
    log: Log,
    /// That of the last batch.
    tally: Option<Tally>,
    last_pulse: u64,
}

struct Batch {
    next: AtomicU64,
    is_full: AtomicBool,
    has_failed: AtomicBool,
}

impl Workers {
    pub(super) fn new(count: usize) -> Self {
        Self((0..count).map(|_| None).collect())
    }

    /// Moves `next` on for as long as batches succeed, and gives the end of the last that was tried.
    pub(super) fn run(
        mut self,
        run: &Run<'_>,
        device: &mut Device<'_>,
        tally: &mut Tally,
        next: &mut u64,
    ) -> Step<u64> {
        let clusters = run.setup.shape.clusters();
        while *next < clusters {
            let batch = &Batch {
                next: AtomicU64::new(*next),
                is_full: AtomicBool::new(false),
                has_failed: AtomicBool::new(false),
            };
            let (frozen, [own, others @ ..]) = (&*device, &mut self.0[..]) else { break };
            let work = |worker: &mut Option<Box<Worker>>| {
                worker.get_or_insert_with(|| Worker::new(run.setup)).work(run, frozen, batch)
            };
            let is_interrupted = std::thread::scope(|scope| {
                // Without a thread, the other workers take its clusters.
                let start = |worker| {
                    std::thread::Builder::new().spawn_scoped(scope, move || work(worker)).ok()
                };
                let threads: Vec<_> = others.iter_mut().filter_map(start).collect();
                let own = work(own);
                threads.into_iter().fold(own, |any, thread| {
                    any | thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
            });
            let (end, logs) = (
                batch.next.load(Ordering::Relaxed).min(clusters),
                self.0.iter().flatten().map(|worker| &worker.log).collect::<Vec<_>>(),
            );
            if is_interrupted {
                return Err(Error::Interrupted.into());
            }
            if batch.has_failed.load(Ordering::Relaxed)
                || !Log::replay(&logs, run.setup, device, tally)
            {
                return Ok(end);
            }
            for worker in self.0.iter_mut().flatten() {
                worker.tally.take().into_iter().for_each(|counted| tally.merge(counted));
                worker.log.clear();
            }
            *next = end;
        }
        Ok(clusters)
    }
}

impl Worker {
    fn new(setup: &Setup<'_>) -> Box<Self> {
        Box::new(Self {
            machine: Machine::new(setup),
            cluster: Cluster::default(),
            log: Log::default(),
            tally: None,
            last_pulse: 0,
        })
    }

    /// Gives whether the run was interrupted. Any other stop comes again when the cluster runs in order.
    fn work(&mut self, run: &Run<'_>, device: &Device<'_>, batch: &Batch) -> bool {
        while !batch.is_full.load(Ordering::Relaxed) {
            let index = batch.next.fetch_add(1, Ordering::Relaxed);
            if index >= run.setup.shape.clusters() {
                break;
            }
            if let Err(stop) = self.speculate(run, device, batch, index) {
                batch.has_failed.store(true, Ordering::Relaxed);
                return matches!(stop, Stop::Error(error) if matches!(*error, Error::Interrupted));
            }
            self.log.end_cluster(index);
            run.end_cluster();
            if self.log.bytes() > BATCH_BYTES {
                batch.is_full.store(true, Ordering::Relaxed);
            }
        }
        self.tally = Some(self.machine.take_tally(run.setup));
        false
    }

    fn speculate(&mut self, run: &Run<'_>, device: &Device<'_>, batch: &Batch, index: u64) -> Step {
        let mut idle_rounds = 0;
        self.cluster.start(run.setup, &mut self.machine, index)?;
        while !self.cluster.has_ended() {
            let mut activity = Activity::default();
            self.cluster.round(
                run.setup,
                &mut self.machine,
                &mut Port::Frozen(device, &mut self.log),
                &mut activity,
            )?;
            idle_rounds =
                if activity.changed { 0 } else { idle_rounds + u32::from(activity.polled) };
            if !activity.ran
                || idle_rounds > MOST_IDLE_ROUNDS
                || batch.has_failed.load(Ordering::Relaxed)
            {
                return Err(Stop::NeedsOrder);
            }
            run.pulse(&self.machine, &mut self.last_pulse)?;
        }
        Ok(())
    }
}
