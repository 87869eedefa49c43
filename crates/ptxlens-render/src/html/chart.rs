//! Line charts, as coordinates for the template to draw.

use std::fmt::Write;

use ptxlens_report::{Detail, KernelReport, Roofline};

use crate::figures::{estimate_mark, shared_bytes};
use crate::words::{decimal, percent};

/// The plot's edges, in a picture of 320 by 200.
const LEFT: f64 = 48.0;
const RIGHT: f64 = 306.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 162.0;

pub(super) struct Chart {
    pub(super) title: String,
    pub(super) x_label: &'static str,
    pub(super) path: String,
    pub(super) x_ticks: Vec<(i32, String)>,
    pub(super) y_ticks: Vec<(i32, String)>,
    pub(super) mark: Option<Mark>,
}

/// Where the kernel is.
pub(super) struct Mark {
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) label: String,
    pub(super) label_y: i32,
    pub(super) anchor: &'static str,
}

/// A range of values, with the ticks on it.
struct Axis {
    least: f64,
    most: f64,
    is_logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    fn linear(most: f64, label: impl Fn(f64) -> String) -> Self {
        let step = (most / 4.0).max(1.0).log2().ceil().exp2();
        let ticks = (0..=4)
            .map(|n| f64::from(n) * step)
            .filter(|&tick| tick <= most)
            .map(|tick| (tick, label(tick)));
        Self { least: 0.0, most: most.max(1.0), is_logarithmic: false, ticks: ticks.collect() }
    }

    fn shares() -> Self {
        let ticks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| (share, percent(share)));
        Self { least: 0.0, most: 1.0, is_logarithmic: false, ticks: ticks.into() }
    }

    fn logarithmic(least: f64, most: f64) -> Self {
        let (first, last) = (least.log10().floor() as i32, most.log10().ceil() as i32);
        let powers = (first..=last)
            .step_by(1 + (last - first).unsigned_abs() as usize / 6)
            .map(|power| 10f64.powi(power));
        Self {
            least: 10f64.powi(first),
            most: 10f64.powi(last),
            is_logarithmic: true,
            ticks: powers.map(|tick| (tick, decimal(tick))).collect(),
        }
    }

    fn place(&self, value: f64, from: f64, to: f64) -> i32 {
        let scale =
            |value: f64| if self.is_logarithmic { value.max(self.least).ln() } else { value };
        let share = (scale(value) - scale(self.least)) / (scale(self.most) - scale(self.least));
        (from + share.clamp(0.0, 1.0) * (to - from)).round() as i32
    }
}

/// What a curve does between two points.
#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Linear,
    /// Each value holds until the next point.
    Step,
}

impl Chart {
    fn new(
        (title, x_label): (String, &'static str),
        (x, y): (Axis, Axis),
        points: &[(f64, f64)],
        interpolation: Interpolation,
        mark: Option<((f64, f64), String)>,
    ) -> Self {
        let place =
            |(across, up): (f64, f64)| (x.place(across, LEFT, RIGHT), y.place(up, BOTTOM, TOP));
        let mut path = String::new();
        for (index, (across, up)) in points.iter().map(|&point| place(point)).enumerate() {
            let _ = match index {
                0 => write!(path, "M{across} {up}"),
                _ if interpolation == Interpolation::Step => write!(path, "H{across}V{up}"),
                _ => write!(path, "L{across} {up}"),
            };
        }
        // A roofline rises, so the room for a label is under it.
        let label_offset = if y.is_logarithmic { 18 } else { -9 };
        let mark = mark.map(|(point, label)| {
            let (x, y) = place(point);
            Mark {
                x,
                y,
                label,
                label_y: y + label_offset,
                anchor: if f64::from(x) < RIGHT - 110.0 { "start" } else { "end" },
            }
        });
        Self {
            title,
            x_label,
            path,
            x_ticks: x
                .ticks
                .iter()
                .map(|(tick, label)| (x.place(*tick, LEFT, RIGHT), label.clone()))
                .collect(),
            y_ticks: y
                .ticks
                .iter()
                .map(|(tick, label)| (y.place(*tick, BOTTOM, TOP), label.clone()))
                .collect(),
            mark,
        }
    }
}

pub(super) fn all(kernel: &KernelReport, detail: &Detail) -> Vec<Chart> {
    let (about, shared) = (estimate_mark(kernel), shared_bytes(kernel).unwrap_or(0));
    let threads: f64 = kernel.launch.block.map(f64::from).iter().product();
    let curves = [
        (
            "registers",
            "registers per thread",
            &detail.occupancy_by_registers,
            f64::from(kernel.registers.per_thread.unwrap_or(0)),
            1.0,
        ),
        ("block size", "threads per block", &detail.occupancy_by_block, threads, 1.0),
        ("shared memory", "KiB per block", &detail.occupancy_by_shared, shared as f64, 1024.0),
    ];
    let occupancy =
        curves.into_iter().enumerate().filter_map(|(index, (what, x_label, curve, own, unit))| {
            let points: Vec<_> = curve.iter().map(|&(x, share)| (x as f64 / unit, share)).collect();
            let (own, share) = (own / unit, kernel.estimated_occupancy?);
            let label = format!(
                "{}{}: {about}{}",
                if index == 0 { about } else { "" },
                decimal(own),
                percent(share)
            );
            let axes = (Axis::linear(points.last()?.0, decimal), Axis::shares());
            Some(Chart::new(
                (format!("Occupancy against {what}"), x_label),
                axes,
                &points,
                if index == 1 { Interpolation::Linear } else { Interpolation::Step },
                Some(((own, share), label)),
            ))
        });
    occupancy.chain(roofline(&kernel.roofline)).chain(pressure(detail)).collect()
}

fn roofline(roofline: &Roofline) -> Option<Chart> {
    let (peak, bandwidth) =
        (roofline.theoretical_peak_gflops? / 1000.0, roofline.peak_bandwidth_gbs? / 1000.0);
    let ridge = roofline.ridge_point?;
    let own = roofline.arithmetic_intensity.filter(|&intensity| intensity > 0.0);
    let x = Axis::logarithmic(
        own.unwrap_or(ridge).min(ridge / 30.0),
        own.unwrap_or(ridge).max(ridge * 3.0),
    );
    let roof = |intensity: f64| (intensity, peak.min(intensity * bandwidth));
    let points = [x.least, ridge, x.most].map(roof);
    let y = Axis::logarithmic(points[0].1, peak);
    let mark = own.map(|own| {
        (
            roof(own),
            format!(
                "{}{} FLOPs per byte",
                if roofline.is_estimate { "~" } else { "" },
                decimal(own)
            ),
        )
    });
    let unmarked = if own.is_none() { ". This kernel has no intensity to mark" } else { "" };
    let title =
        format!("Roofline: {} TFLOP/s on the {}{unmarked}", roofline.unit?, roofline.gpu.as_ref()?);
    Some(Chart::new(
        (title, "FLOPs per requested byte"),
        (x, y),
        &points,
        Interpolation::Linear,
        mark,
    ))
}

fn pressure(detail: &Detail) -> Option<Chart> {
    let live: Vec<_> =
        detail.lines.iter().filter_map(|line| Some((line.live?, line.line))).collect();
    let (at, &(most, line)) = live.iter().enumerate().rev().max_by_key(|(_, (live, _))| live)?;
    // One point for each column of the plot, which keeps every peak.
    let each = live.len().div_ceil((RIGHT - LEFT) as usize);
    let highest =
        |run: &[(u32, u32)]| f64::from(run.iter().map(|&(live, _)| live).max().unwrap_or(0));
    let points: Vec<_> = live
        .chunks(each)
        .enumerate()
        .map(|(index, run)| ((index * each) as f64, highest(run)))
        .collect();
    let axes = (Axis::linear(live.len() as f64, decimal), Axis::linear(f64::from(most), decimal));
    let mark = ((at as f64, f64::from(most)), format!("~{most} at line {line}"));
    Some(Chart::new(
        ("Live registers (an estimate)".to_owned(), "instructions, in the order written"),
        axes,
        &points,
        Interpolation::Step,
        Some(mark),
    ))
}
