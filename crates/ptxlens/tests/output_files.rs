//! Replacing a file: the old one stays whole unless the new one is.

#![cfg(test)]
#![cfg(unix)]

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Output};

use support::{example, root};
use tempfile::TempDir;

const OLD: &str = "what was there before\n";

fn project() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("k.ptx"), example("gemm.ptx")).unwrap();
    fs::write(folder.path().join("ptxlens.toml"), "inputs = ['k.ptx']\narchs = ['sm_80', 'sm_90']")
        .unwrap();
    let object = root().join("crates/ptxlens-toolchain/tests/data/binaries/transpose.o");
    fs::copy(object, folder.path().join("k.o")).unwrap();
    folder
}

/// In the script, `$0` is the program.
fn shell(folder: &TempDir, script: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_ptxlens")]).current_dir(folder).output().unwrap()
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file_whole() {
    for (command, file) in [
        ("analyze k.ptx --format json --output out", "out"),
        ("diff k.ptx k.ptx --format html --output out", "out"),
        ("check --update", "ptxlens-baseline.json"),
        ("extract k.o --out .", "k.1.sm_90.ptx"),
    ] {
        let folder = project();
        assert!(shell(&folder, &format!("\"$0\" {command}")).status.success(), "{command}");
        let old = read(&folder, file) + "\n";
        fs::write(folder.path().join(file), &old).unwrap();
        let count = || fs::read_dir(&folder).unwrap().count();
        let files = count();

        // Past its limit on a file's size a program is killed, or if it ignores that, told that the write failed.
        let failed = shell(&folder, &format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {command}"));
        assert_eq!(failed.status.code(), Some(2), "{command}");
        assert!(String::from_utf8_lossy(&failed.stderr).contains("cannot write"), "{command}");
        assert_eq!((&read(&folder, file), count()), (&old, files), "{command}");

        let killed = shell(&folder, &format!("ulimit -c 0; ulimit -f 1; exec \"$0\" {command}"));
        assert!(!killed.status.success(), "{command}");
        assert_eq!(read(&folder, file), old, "{command}");
    }
}

#[test]
fn links_and_permissions_survive() {
    let folder = project();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("private"), OLD).unwrap();
    fs::set_permissions(path("private"), fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(path("links")).unwrap();
    for (target, mode) in [("private", 0o600), ("missing", 0o640)] {
        let link = format!("links/{target}");
        symlink(format!("../{target}"), path(&link)).unwrap();
        assert!(
            shell(&folder, &format!("umask 027; \"$0\" analyze k.ptx -o {link}")).status.success()
        );
        assert!(path(&link).is_symlink() && read(&folder, target).contains("gemm"));
        assert_eq!(path(target).metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    symlink("loop", path("loop")).unwrap();
    assert_eq!(shell(&folder, "\"$0\" analyze k.ptx -o loop").status.code(), Some(2));
}

#[test]
fn a_stream_is_written_to_and_not_replaced() {
    let folder = project();
    let report = shell(&folder, "\"$0\" analyze k.ptx --format json").stdout;
    let to_stream = "\"$0\" analyze k.ptx --format json --output /dev/stdout";
    assert_eq!(shell(&folder, to_stream).stdout, report);
    fs::write(folder.path().join("log"), OLD).unwrap();
    assert!(shell(&folder, &format!("{to_stream} >> log")).status.success());
    assert_eq!(read(&folder, "log").as_bytes(), [OLD.as_bytes(), &report].concat());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_an_error() {
    for redirection in ["--output /dev/full", "> /dev/full", "--format json > /dev/full"] {
        let done = shell(&project(), &format!("\"$0\" analyze k.ptx {redirection}"));
        assert_eq!(done.status.code(), Some(2), "{redirection}");
        assert!(String::from_utf8_lossy(&done.stderr).contains("cannot write"), "{redirection}");
    }
}
