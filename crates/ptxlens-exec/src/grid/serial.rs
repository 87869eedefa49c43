//! Clusters in order, on one host thread. Those that wait for later ones stay resident while these are started.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::Run;
use crate::limits::MAX_RESIDENT_THREADS;
use crate::machine::{Activity, Cluster, Device, Machine, Port, Step, Stop};

/// The rounds of polling global memory in vain after which more clusters start.
const PATIENCE: u32 = 32;
/// The rounds without any change between two looks for a deadlock.
const LOOK_EVERY: u64 = 64;

#[derive(Default)]
pub(super) struct Residents {
    clusters: Vec<Cluster>,
    spare: Option<Cluster>,
    last_pulse: u64,
}

/// Rounds in which no memory changes. If the threads' state repeats, it always will (Brent's cycle detection).
#[derive(Default)]
struct Idleness {
    rounds: u64,
    first_instruction: u64,
    has_polled: bool,
    remembered: Option<u64>,
}

impl Residents {
    /// Runs the clusters from `next` to `until`, and any later ones that they wait for.
    pub(super) fn run(
        &mut self,
        run: &Run<'_>,
        device: &mut Device<'_>,
        machine: &mut Machine,
        next: &mut u64,
        until: u64,
    ) -> Step {
        let (setup, port) = (run.setup, &mut Port::Direct(device));
        let most = (MAX_RESIDENT_THREADS / u64::from(setup.shape.threads() * setup.shape.ranks()))
            as usize;
        let (mut waited, mut idleness) = (0, Idleness::default());
        while !self.clusters.is_empty() || *next < until {
            if self.clusters.is_empty() || waited >= PATIENCE {
                let wanted =
                    self.clusters.len().max(1).min(most.saturating_sub(self.clusters.len())) as u64;
                for index in *next..setup.shape.clusters().min(*next + wanted) {
                    let mut cluster = self.spare.take().unwrap_or_default();
                    cluster.start(setup, machine, index)?;
                    self.clusters.push(cluster);
                    (*next, idleness) = (index + 1, Idleness::default());
                }
                waited = 0;
            }
            let activity = self.round(run, machine, port)?;
            waited = if activity.changed_global || self.clusters.is_empty() {
                0
            } else {
                waited + u32::from(activity.polled_global)
            };
            if activity.changed {
                idleness = Idleness::default();
            } else {
                self.watch(run, machine, port, &mut idleness, activity)?;
            }
            run.pulse(machine, &mut self.last_pulse)?;
        }
        Ok(())
    }

    fn round(
        &mut self,
        run: &Run<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
    ) -> Step<Activity> {
        let mut activity = Activity::default();
        for cluster in &mut self.clusters {
            activity.ran = false;
            cluster.round(run.setup, machine, port, &mut activity)?;
            if !activity.ran && !cluster.unstick(run.setup, machine, port)? {
                cluster.deadlock(run.setup, machine, port)?;
                return Err(Stop::Halt);
            }
        }
        for cluster in self.clusters.extract_if(.., |cluster| cluster.has_ended()) {
            self.spare = Some(cluster);
            run.end_cluster();
        }
        Ok(activity)
    }

    fn watch(
        &mut self,
        run: &Run<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
        idleness: &mut Idleness,
        activity: Activity,
    ) -> Step {
        let setup = run.setup;
        if idleness.rounds == 0 {
            idleness.first_instruction = machine.instructions;
        }
        (idleness.rounds, idleness.has_polled) =
            (idleness.rounds + 1, idleness.has_polled || activity.polled);
        if !idleness.rounds.is_multiple_of(LOOK_EVERY) || !std::mem::take(&mut idleness.has_polled)
        {
            return Ok(());
        }
        if machine.instructions - idleness.first_instruction > setup.launch.budget {
            self.clusters
                .iter_mut()
                .try_for_each(|cluster| cluster.exhaust(setup, machine, port))?;
        }
        let mut state = FxHasher::default();
        self.clusters.iter().for_each(|cluster| cluster.hash_state(setup, machine, &mut state));
        if idleness.remembered != Some(state.finish()) {
            idleness.remembered = if idleness.rounds.is_power_of_two() {
                Some(state.finish())
            } else {
                idleness.remembered
            };
            return Ok(());
        }
        for cluster in &mut self.clusters {
            if cluster.unstick(setup, machine, port)? {
                *idleness = Idleness::default();
                return Ok(());
            }
        }
        self.clusters.iter_mut().try_for_each(|cluster| cluster.deadlock(setup, machine, port))
    }
}
