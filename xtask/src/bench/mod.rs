//! The figures of `docs/performance.md`.

mod cost;
mod runs;
mod shapes;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use self::cost::Cost;
use crate::shell::{cargo, run, workspace_root};

/// The repository's own PTX is too little to time, so it is copied this often.
const COPIES: usize = 32;
const DIFF_KERNELS: usize = 50_000;

#[derive(clap::Args)]
pub struct Bench {
    /// A folder of PTX to time beside ptxlint and ptxas [default: copies of the analysis's test data]
    folder: Option<PathBuf>,
    /// Timed runs of each command
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Time only this half
    #[arg(long)]
    only: Option<Half>,
    /// The ptxlens to time [default: a release build, which is made first]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Half {
    Analysis,
    Runs,
}

struct Timer {
    program: PathBuf,
    scratch: tempfile::TempDir,
    runs: usize,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let program = match self.program {
            Some(program) => std::path::absolute(program)?,
            None => {
                run(&mut cargo("build --release --locked --target-dir target"))?;
                workspace_root().join("target/release/ptxlens")
            }
        };
        let timer = Timer { program, scratch: tempfile::tempdir()?, runs: self.runs.into() };
        if self.only == Some(Half::Runs) {
            return timer.runs();
        }
        match self.folder {
            Some(folder) => timer.beside_peers(&folder, &folder)?,
            None => {
                let data = workspace_root().join("crates/ptxlens-analysis/tests/data");
                timer.beside_peers(&timer.copies_of(&data)?, &data)?;
            }
        }
        timer.growth()?;
        if self.only.is_none() { timer.runs() } else { Ok(()) }
    }
}

impl Timer {
    fn ptxlens(&self, subcommand: &str, paths: &[&Path], jobs: u32) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(subcommand).args(paths).args(["--format=json", &format!("--jobs={jobs}")]);
        command
    }

    fn write(&self, name: &str, text: &shapes::Text) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        let mut file = BufWriter::new(File::create(&path)?);
        write!(file, "{text}")?;
        file.flush()?;
        Ok(path)
    }

    fn copies_of(&self, data: &Path) -> Result<PathBuf> {
        let folder = self.scratch.path().join("copies");
        fs::create_dir(&folder)?;
        for (index, file) in ptx_files(data)?.iter().enumerate() {
            for copy in 0..COPIES {
                fs::copy(file, folder.join(format!("{copy}-{index}.ptx")))?;
            }
        }
        Ok(folder)
    }

    /// ptxas is slow, so it gets only the `distinct` files, once.
    fn beside_peers(&self, folder: &Path, distinct: &Path) -> Result<()> {
        let size = megabytes(&ptx_files(folder)?)?;
        let ours = |jobs| self.ptxlens("analyze", &[folder], jobs);
        let row = |name: &str, size: f64, cost: Cost| {
            let Cost { cpu, wall, megabytes } = cost;
            println!(
                "| {name} | {size:.1} | {cpu:.3} | {wall:.3} | {:.2} | {megabytes:.0} |",
                size / wall
            );
        };
        println!("| Program | PTX, MB | CPU, s | Wall, s | MB/s | Memory, MB |");
        println!("| --- | ---: | ---: | ---: | ---: | ---: |");
        let [one, two] = if is_installed("ptxlint") {
            let mut ptxlint = Command::new("ptxlint");
            ptxlint.arg("--json").arg(folder);
            let [peer, one, two] = cost::medians([ptxlint, ours(1), ours(2)], self.runs)?;
            row("ptxlint", size, peer);
            [one, two]
        } else {
            eprintln!("ptxlint is left out: `cargo install ptxlint --version 0.0.4` adds it");
            cost::medians([ours(1), ours(2)], self.runs)?
        };
        row("ptxlens, one thread", size, one);
        row("ptxlens, two threads", size, two);

        let module = self.write("module.ptx", &shapes::module(shapes::MODULE_KERNELS))?;
        let ours = |jobs| self.ptxlens("analyze", &[&module], jobs);
        let [one, two] = cost::medians([ours(1), ours(2)], self.runs)?;
        row("ptxlens, one module on one thread", megabytes(&[&module])?, one);
        row("ptxlens, one module on two threads", megabytes(&[&module])?, two);

        if is_installed("ptxas") {
            let (size, cost) = self.assemble(distinct)?;
            row("ptxas", size, cost);
        } else {
            eprintln!("ptxas is left out: `cargo xtask toolkit` prints a folder to add to PATH");
        }
        Ok(())
    }

    /// The size and the cost of the files that ptxas accepts.
    fn assemble(&self, folder: &Path) -> Result<(f64, Cost)> {
        let (mut accepted, mut total) = (Vec::new(), Cost::default());
        for file in ptx_files(folder)? {
            let text = fs::read_to_string(&file)?;
            let after_target = text.split_once(".target").unwrap_or_default().1;
            let arch =
                after_target.split([' ', '\t', '\r', '\n', ',']).find(|word| !word.is_empty());
            let mut ptxas = Command::new("ptxas");
            ptxas.arg(format!("-arch={}", arch.unwrap_or_default())).arg(&file);
            if let (cost, Some(0)) = cost::of(ptxas.arg("-o").arg(self.scratch.path().join("out")))?
            {
                (total.cpu, total.wall) = (total.cpu + cost.cpu, total.wall + cost.wall);
                total.megabytes = total.megabytes.max(cost.megabytes);
                accepted.push(file);
            }
        }
        Ok((megabytes(&accepted)?, total))
    }

    fn growth(&self) -> Result<()> {
        println!("\n| Input | CPU, s | Memory, MB | Time over a tenth's | Memory over a tenth's |");
        println!("| --- | ---: | ---: | ---: | ---: |");
        let row = |size: usize, unit: &str, [small, large]: [Cost; 2]| {
            let (time, memory) = (large.cpu / small.cpu, large.megabytes / small.megabytes);
            println!(
                "| {size} {unit} | {:.3} | {:.0} | {time:.1} | {memory:.1} |",
                large.cpu, large.megabytes
            );
        };
        for shapes::Shape { unit, size, text } in shapes::SHAPES {
            let paths =
                [self.write("small.ptx", &text(size / 10))?, self.write("large.ptx", &text(size))?];
            let commands = paths.map(|path| self.ptxlens("analyze", &[&path], 1));
            row(size, unit, cost::medians(commands, self.runs)?);
        }
        let diff = |kernels: usize| -> Result<Command> {
            let ptx = self.write("many.ptx", &shapes::small_kernels(kernels))?;
            let report = self.scratch.path().join(format!("{kernels}.json"));
            run(self.ptxlens("analyze", &[&ptx], 2).arg("--output").arg(&report))?;
            Ok(self.ptxlens("diff", &[&report, &report], 1))
        };
        let costs = cost::medians([diff(DIFF_KERNELS / 10)?, diff(DIFF_KERNELS)?], self.runs)?;
        row(DIFF_KERNELS, "kernels in a diff of saved reports", costs);
        Ok(())
    }
}

fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}

fn ptx_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        files.extend(
            Some(entry?.into_path()).filter(|path| path.extension().is_some_and(|it| it == "ptx")),
        );
    }
    ensure!(!files.is_empty(), "{} holds no .ptx files", folder.display());
    Ok(files)
}

fn megabytes(files: &[impl AsRef<Path>]) -> Result<f64> {
    let sizes = files.iter().map(|file| Ok(fs::metadata(file)?.len() as f64 / 1e6));
    sizes.sum()
}
