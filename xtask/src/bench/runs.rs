//! `ptxlens run` on the example kernels, beside scalar C and beside other simulators.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::cost::{self, Cost};
use super::{Timer, is_installed};
use crate::shell::{run, workspace_root};

/// The side of the matrices for the simulators, which need seconds for it.
const SMALL: usize = 128;

struct Job {
    name: &'static str,
    /// The example and its flags, for a size.
    flags: fn(usize) -> String,
    size: usize,
    /// The elements of each of three arrays, and the same job on them in C.
    elements: &'static str,
    in_c: &'static str,
}

const SAXPY: Job = Job {
    name: "saxpy",
    flags: |n| {
        format!(
            "saxpy.ptx --grid {} --block 256 --arg 0={n} --arg 1=0.5 --arg 2=random:f32:{n} --arg 3=random:f32:{n}",
            n.div_ceil(256)
        )
    },
    size: 1 << 24,
    elements: "n",
    in_c: "for (long i = 0; i < n; i++) b[i] = 0.5f * a[i] + b[i];",
};

const GEMM: Job = Job {
    name: "gemm",
    flags: |n| {
        format!(
            "gemm.ptx --kernel gemm<16> --grid {0}x{0} --block 16x16 --arg 0=random:f32:{n}x{n} --arg 1=random:f32:{n}x{n} --arg 2=empty:f32:{n}x{n} --arg 3={n}",
            n / 16
        )
    },
    size: 512,
    elements: "n * n",
    in_c: "for (long i = 0; i < n * n; i++) { float s = 0; for (long k = 0; k < n; k++) s += a[i / n * n + k] * b[k * n + i % n]; c[i] = s; }",
};

const TRANSPOSE: Job = Job {
    name: "transpose",
    flags: |n| {
        format!(
            "transpose.ptx --grid {0}x{0} --block 32x32 --arg 0=random:f32:{n}x{n} --arg 1=empty:f32:{n}x{n} --arg 2={n}",
            n / 32
        )
    },
    size: 2048,
    elements: "n * n",
    in_c: "for (long y = 0; y < n; y++) for (long x = 0; x < n; x++) c[x * n + y] = a[y * n + x];",
};

const GEMM_IN_OPENCL: &str = "
kernel void gemm(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[16][16], b_tile[16][16];
  int x = get_local_id(0), y = get_local_id(1), row = get_global_id(1), column = get_global_id(0);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}";

const GEMM_IN_TRITON: &str = "
import sys, torch, triton, triton.language as tl
@triton.jit
def gemm(a, b, c, n):
    rows, columns = tl.program_id(1) * 16 + tl.arange(0, 16), tl.program_id(0) * 16 + tl.arange(0, 16)
    total = tl.zeros((16, 16), tl.float32)
    for start in range(0, n, 16):
        k = start + tl.arange(0, 16)
        total = tl.dot(tl.load(a + rows[:, None] * n + k[None, :]), tl.load(b + k[:, None] * n + columns[None, :]), total)
    tl.store(c + rows[:, None] * n + columns[None, :], total)
n = int(sys.argv[1])
gemm[(n // 16, n // 16)](torch.rand(n, n), torch.rand(n, n), torch.empty(n, n), n)";

impl Timer {
    fn launch(&self, job: &Job, size: usize, more: &str) -> Command {
        let mut command = Command::new(&self.program);
        command
            .current_dir(workspace_root().join("examples"))
            .arg("run")
            .args((job.flags)(size).split(' '))
            .args(more.split(' '));
        command
    }

    /// It fills its inputs too, as a run does.
    fn scalar_c(&self, job: &Job) -> Result<Command> {
        let (source, program) =
            (self.scratch.path().join("job.c"), self.scratch.path().join(job.name));
        let Job { size, elements, in_c, .. } = job;
        let text = format!(
            "#include <stdlib.h>
            volatile long size = {size};
            int main(void) {{
              long n = size, count = {elements};
              float *a = malloc(4 * count), *b = malloc(4 * count), *c = calloc(count, 4);
              for (long i = 0; i < count; i++) a[i] = i % 7, b[i] = i % 5;
              {in_c}
              return b[n - 1] + c[n - 1] < 0;
            }}"
        );
        fs::write(&source, text)?;
        run(Command::new("cc")
            .args(["-O2", "-fno-tree-vectorize", "-ffp-contract=off", "-o"])
            .arg(&program)
            .arg(&source))?;
        Ok(Command::new(program))
    }

    pub(super) fn runs(&self) -> Result<()> {
        println!(
            "\n| Launch | C, s | `--checks memory` | Every check | Two threads | Memory, MB | With every check |"
        );
        println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
        for job in [SAXPY, GEMM, TRANSPOSE] {
            let ours = |more| self.launch(&job, job.size, more);
            let commands = [
                self.scalar_c(&job)?,
                ours("--checks=memory -j1"),
                ours("--checks=memory -j2"),
                ours("-j1"),
            ];
            let [c, one, two, checked] = cost::medians(commands, self.runs)?;
            let (quick, thorough, gain) =
                (one.cpu / c.cpu, checked.cpu / c.cpu, one.wall / two.wall);
            println!(
                "| {}, {} | {:.3} | {quick:.1} | {thorough:.1} | {gain:.2} | {:.0} | {:.0} |",
                job.name, job.size, c.cpu, one.megabytes, checked.megabytes
            );
        }
        let [tiny, tenth, whole] = cost::medians(
            [256, SAXPY.size / 10, SAXPY.size].map(|size| self.launch(&SAXPY, size, "-j1")),
            self.runs,
        )?;
        println!(
            "\nOne block of saxpy takes {:.0} ms. Ten times the grid takes {:.1} times as long.",
            tiny.wall * 1e3,
            whole.cpu / tenth.cpu
        );
        self.beside_simulators()
    }

    /// What a program needs to start is taken off: its time for one tile.
    fn beside_simulators(&self) -> Result<()> {
        println!("\n| gemm, {SMALL} | CPU, s, beyond one tile's |\n| --- | ---: |");
        let row = |name: &str, command: &dyn Fn(usize) -> Result<Command>| -> Result<()> {
            let [tile, all]: [Cost; 2] =
                cost::medians([command(16)?, command(SMALL)?], self.runs.min(3))?;
            println!("| {name} | {:.3} |", all.cpu - tile.cpu);
            Ok(())
        };
        row("ptxlens, every check", &|size| Ok(self.launch(&GEMM, size, "-j1")))?;
        match is_installed("oclgrind-kernel") {
            true => row("Oclgrind, races and uninitialised values", &|size| self.oclgrind(size))?,
            false => eprintln!("Oclgrind is left out: `oclgrind-kernel` is not on PATH"),
        }
        let has_triton = Command::new("python3")
            .args(["-c", "import torch, triton"])
            .output()
            .is_ok_and(|it| it.status.success());
        match has_triton {
            true => row("Triton's interpreter, no checks", &|size| self.triton(size))?,
            false => {
                eprintln!("Triton's interpreter is left out: `python3` has no torch or no triton")
            }
        }
        Ok(())
    }

    fn oclgrind(&self, n: usize) -> Result<Command> {
        let (folder, name, buffer) =
            (self.scratch.path(), format!("{n}.sim"), format!("<size={} fill=1>\n", 4 * n * n));
        fs::write(folder.join("gemm.cl"), GEMM_IN_OPENCL)?;
        fs::write(
            folder.join(&name),
            format!("gemm.cl\ngemm\n{n} {n} 1\n16 16 1\n{}<size=4>\n{n}\n", buffer.repeat(3)),
        )?;
        let mut command = Command::new("oclgrind-kernel");
        command.current_dir(folder).args([
            "--data-races",
            "--uninitialized",
            "--num-threads",
            "1",
            &name,
        ]);
        Ok(command)
    }

    fn triton(&self, n: usize) -> Result<Command> {
        let script = self.scratch.path().join("gemm.py");
        fs::write(&script, GEMM_IN_TRITON)?;
        let mut command = Command::new("python3");
        command
            .env("TRITON_INTERPRET", "1")
            .env("OMP_NUM_THREADS", "1")
            .arg(script)
            .arg(n.to_string());
        Ok(command)
    }
}
