//! What a run of a program costs.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    /// The peak resident memory.
    pub megabytes: f64,
}

/// Runs it once, and gives its exit status too. Its output is thrown away.
pub fn of(command: &mut Command) -> Result<(Cost, Option<i32>)> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let done = child.with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    let cost = Cost {
        cpu: (done.rusage.utime + done.rusage.stime).as_secs_f64(),
        wall: start.elapsed().as_secs_f64(),
        megabytes: done.rusage.maxrss as f64 / 1e6,
    };
    Ok((cost, done.status.code()))
}

/// The median cost of each. They take turns, so that a busy moment of the machine falls on all alike.
pub fn medians<const N: usize>(mut commands: [Command; N], runs: usize) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..=runs {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            let (cost, status) = of(command)?;
            ensure!(status == Some(0), "{command:?} ended with status {status:?}");
            costs.push(cost);
        }
    }
    // The first turn only warms the caches.
    Ok(costs.map(|costs| median(&costs[1..])))
}

fn median(costs: &[Cost]) -> Cost {
    let middle = |figure: fn(&Cost) -> f64| {
        let mut figures: Vec<_> = costs.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    };
    Cost {
        cpu: middle(|cost| cost.cpu),
        wall: middle(|cost| cost.wall),
        megabytes: middle(|cost| cost.megabytes),
    }
}
