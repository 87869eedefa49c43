use ptxlens_report::{Dependency, Figure, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::memory::vector_groups;

pub(super) const RULE: Definition = Definition {
    name: "narrow-access",
    muda: MudaType::Waiting,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Launch],
    raises: Some(Figure::Sectors),
    summary: "Adjacent scalar loads could be one vector load.",
    explanation: "\
        A thread that loads neighbouring elements one by one makes a request for each, and each touches \
        all the sectors that one wide load would. The compiler merges them only if it knows that the \
        address is aligned.\n\n\
        The rule fires only where every lane's address is aligned for the wider load, given an aligned \
        pointer, and no store comes between.",
    fix_in_triton: Some(
        "let Triton know that the pointer and the strides are multiples of 16 (unspecialised arguments and \
         `%` on offsets hide that; `tl.multiple_of` and `tl.max_contiguous` say it)",
    ),
    block: "256",
    bad: "
struct Point { float x, y, z, w; };
__global__ void weigh(const Point* points, float* out) {
  Point p = points[threadIdx.x];
  out[threadIdx.x] = (p.x + p.y + p.z) * p.w;
}",
    good: "
struct __align__(16) Point { float x, y, z, w; };
__global__ void weigh(const Point* points, float* out) {
  Point p = points[threadIdx.x];
  out[threadIdx.x] = (p.x + p.y + p.z) * p.w;
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let facts = context.facts();
    for group in &vector_groups(facts) {
        let (site, loads, bytes) = (&facts.sites[group.sites[0]], group.sites.len(), group.bytes);
        sink.access(site, Some(loads as f64), |_| Text {
            description: format!("{loads} adjacent loads could be one {bytes}-byte load"),
            impact: format!("{loads} requests for {} sectors, where 1 for {} would do", group.sectors, group.sectors_if_merged),
            suggestion: format!("load through a vector type of {bytes} bytes, or declare the struct with `__align__({bytes})`; the pointer must be so aligned"),
        });
    }
}
