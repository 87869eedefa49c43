//! The binaries that the tests read, built from the example kernels.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{shell, toolkit};

const TARGETS: &str = "-gencode=arch=compute_80,code=[sm_80,compute_80] \
    -gencode=arch=compute_86,code=[sm_86,compute_86] -gencode=arch=compute_90a,code=sm_90a \
    -gencode=arch=compute_120,code=compute_120";
const OBJECT: &str = "-arch=sm_90 -Xcompiler=-fPIC --compress-mode=size";

pub fn run() -> Result<()> {
    let tools = toolkit::install()?;
    let root = shell::workspace_root();
    let (scratch, out) =
        (root.join("target/binaries"), root.join("crates/ptxlens-toolchain/tests/data/binaries"));
    for folder in [&scratch, &out] {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
    }
    for source in ["saxpy.cu", "transpose.cu"] {
        fs::copy(root.join("examples").join(source), scratch.join(source))?;
    }
    fs::write(scratch.join("host.c"), "int host(void) { return 0; }\n")?;

    // Every path is relative, because the tools record their arguments.
    let make = |program: &Path, arguments: &str, output: &str| {
        let arguments = arguments.split(' ').map(|word| word.replace("$out", output));
        shell::run(Command::new(program).args(arguments).current_dir(&scratch))
    };
    let nvcc = |arguments: &str, output| {
        make(&tools.join("nvcc"), &format!("{arguments} -o $out"), output)
    };
    for (mode, output) in [
        ("none", "none.fatbin"),
        ("default", "default.fatbin"),
        ("speed", "speed.fatbin"),
        ("balance", "balance.fatbin"),
        ("size", "size.fatbin"),
        ("size --concat", "concat.fatbin"),
    ] {
        nvcc(&format!("-fatbin {TARGETS} --compress-mode {mode} transpose.cu"), output)?;
    }
    nvcc("-fatbin -rdc=true -gencode=arch=compute_90,code=lto_90 saxpy.cu", "lto-only.fatbin")?;
    nvcc("-fatbin -rdc=true -gencode=arch=compute_90,code=[sm_90,lto_90] saxpy.cu", "lto.fatbin")?;
    nvcc("-cubin -arch=sm_90a transpose.cu", "transpose.cubin")?;
    nvcc("-cubin -arch=sm_90a -maxrregcount=24 saxpy.cu", "saxpy.cubin")?;
    nvcc(&format!("-c {OBJECT} saxpy.cu"), "saxpy.o")?;
    nvcc(&format!("-c {OBJECT} transpose.cu"), "transpose.o")?;
    nvcc(&format!("-dc {OBJECT} transpose.cu"), "unlinked.o")?;
    // Without its profile, nvcc gives the linker no absolute paths to record.
    let mut link = Command::new(tools.join("nvcc"));
    link.env("PATH", shell::path_with(tools.clone())?);
    let toolkit = Path::new("..").join(tools.strip_prefix(root.join("target"))?).join("..");
    link.args(["--dont-use-profile", "-dlink", "-L"]).arg(toolkit.join("lib"));
    link.arg("-I").arg(toolkit.join("include")).args(OBJECT.split(' ')).args([
        "unlinked.o",
        "-o",
        "dlink.o",
    ]);
    shell::run(link.current_dir(&scratch))?;
    let (cc, ar) = (Path::new("cc"), Path::new("ar"));
    make(cc, "-c host.c -o $out", "host.o")?;
    make(cc, "-shared -s saxpy.o transpose.o -o $out", "libkernels.so")?;
    make(cc, "-shared -s unlinked.o dlink.o -o $out", "liblinked.so")?;
    make(ar, "rcD $out host.o saxpy.o transpose.o", "libkernels.a")?;

    let mut wheel = ZipWriter::new(File::create(scratch.join("kernels.whl"))?);
    wheel.start_file("kernels/__init__.py", SimpleFileOptions::default())?;
    wheel.start_file("kernels/libkernels.so", SimpleFileOptions::default())?;
    wheel.write_all(&fs::read(scratch.join("libkernels.so"))?)?;
    wheel.finish()?;

    for entry in fs::read_dir(&scratch)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !name.ends_with(".cu") && !name.ends_with(".c") {
            let bytes = fs::read(scratch.join(&name))?;
            let has_path = String::from_utf8_lossy(&bytes).contains(&*root.to_string_lossy());
            ensure!(!has_path, "{name} holds the path of this checkout");
            fs::write(out.join(name), bytes)?;
        }
    }
    Ok(())
}
