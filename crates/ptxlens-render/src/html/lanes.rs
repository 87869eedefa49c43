//! A warp's 32 lanes on the sectors or banks that they touch.

use std::collections::BTreeMap;

use ptxlens_report::{Detail, Finding, LaneMap, Lanes, Space};

use crate::words::count;

const BANKS: i64 = 32;
const SECTOR_BYTES: i64 = 32;
const SECTORS_A_ROW: i64 = 4;
/// The size of a 4-byte word in the picture, and the gap between sectors.
const WORD: i64 = 16;
const ROW: i64 = 13;
const GAP: i64 = 4;

pub(super) struct Picture {
    pub(super) caption: String,
    pub(super) width: i64,
    pub(super) height: i64,
    /// What is moved, used or not.
    pub(super) moved: Vec<Cell>,
    pub(super) used: Vec<Cell>,
}

pub(super) struct Cell {
    pub(super) x: i64,
    pub(super) y: i64,
    pub(super) width: i64,
    /// The first lane that uses it, where that fits.
    pub(super) label: String,
}

impl Picture {
    /// As the code stands, then with the suggested change.
    pub(super) fn of(finding: &Finding, detail: &Detail) -> Vec<Self> {
        let is_its = |map: &&LaneMap| map.rule == finding.rule && Some(map.line) == finding.line;
        let Some(map) = detail.lane_maps.iter().find(is_its) else { return Vec::new() };
        let states = [("Now", Some(&map.now)), ("With the fix", map.mended.as_ref())];
        let draw = if map.space == Space::Shared { banks } else { sectors };
        states.into_iter().filter_map(|(state, lanes)| Some(draw(state, map, lanes?))).collect()
    }
}

/// Each distinct address, with the first lane that has it.
fn first_lanes(lanes: &Lanes) -> BTreeMap<i64, usize> {
    lanes
        .addresses
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(lane, &address)| Some((address?, lane)))
        .collect()
}

fn banks(state: &str, map: &LaneMap, lanes: &Lanes) -> Picture {
    let mut words = BTreeMap::new();
    for (address, lane) in first_lanes(lanes) {
        for part in 0..i64::from(map.bytes.div_ceil(4)) {
            words.entry((address >> 2) + part).or_insert(lane);
        }
    }
    let mut depths = [0; BANKS as usize];
    let used = words.into_iter().map(|(word, lane)| {
        let depth = &mut depths[word.rem_euclid(BANKS) as usize];
        *depth += 1;
        Cell {
            x: word.rem_euclid(BANKS) * WORD,
            y: (*depth - 1) * ROW,
            width: WORD,
            label: lane.to_string(),
        }
    });
    let used: Vec<_> = used.collect();
    let rows = depths.into_iter().max().unwrap_or(0);
    Picture {
        caption: format!(
            "{state}: {}. Columns are the 32 banks, and numbers are lanes.",
            count(lanes.cost, "wavefront")
        ),
        width: BANKS * WORD,
        height: rows * ROW,
        moved: (0..rows)
            .map(|row| Cell { x: 0, y: row * ROW, width: BANKS * WORD, label: String::new() })
            .collect(),
        used,
    }
}

fn sectors(state: &str, map: &LaneMap, lanes: &Lanes) -> Picture {
    let (sector_width, width) = (SECTOR_BYTES / 4 * WORD, i64::from(map.bytes) * WORD / 4);
    let (mut moved, mut used, mut last) = (Vec::<Cell>::new(), Vec::new(), None);
    for (address, lane) in first_lanes(lanes) {
        if last.replace(address.div_euclid(SECTOR_BYTES)) != Some(address.div_euclid(SECTOR_BYTES))
        {
            let place = moved.len() as i64;
            let (x, y) =
                (place % SECTORS_A_ROW * (sector_width + GAP), place / SECTORS_A_ROW * (ROW + GAP));
            moved.push(Cell { x, y, width: sector_width, label: String::new() });
        }
        let (x, y) = moved.last().map_or((0, 0), |sector| {
            (sector.x + address.rem_euclid(SECTOR_BYTES) * WORD / 4, sector.y)
        });
        used.push(Cell {
            x,
            y,
            width,
            label: if width >= WORD { lane.to_string() } else { String::new() },
        });
    }
    Picture {
        caption: format!(
            "{state}: {}. Each box is 32 bytes that are moved, and numbers are lanes.",
            count(lanes.cost, "sector")
        ),
        width: SECTORS_A_ROW * (sector_width + GAP),
        height: moved.last().map_or(0, |sector| sector.y + ROW),
        moved,
        used,
    }
}
