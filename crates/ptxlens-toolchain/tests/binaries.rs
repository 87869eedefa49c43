//! Reading binaries. The expected figures are those of `cuobjdump -res-usage`.

#![cfg(test)]

use std::io::{Cursor, Write};

use ptxlens_toolchain::{BinaryError, Cubin, EmbeddedPtx, TritonMetadata, read_binary};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/binaries/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(bytes: &[u8]) -> Result<(Vec<EmbeddedPtx>, Vec<Cubin>), BinaryError> {
    let (mut ptx, mut cubins) = (Vec::new(), Vec::new());
    read_binary(bytes, |modules| {
        for module in modules {
            ptx.extend(module.ptx(|_| true).collect::<Result<Vec<_>, _>>()?);
            cubins.extend(module.cubins(|_| true).collect::<Result<Vec<_>, _>>()?);
        }
        Ok::<_, BinaryError>(())
    })?;
    Ok((ptx, cubins))
}

fn zipped(name: &str, content: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::default()).unwrap();
    zip.write_all(content).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn every_compression_gives_the_same_images() {
    let (ptx, cubins) = read(&fixture("none.fatbin")).unwrap();
    let archs: Vec<_> = ptx.iter().map(|ptx| ptx.arch.as_deref().unwrap()).collect();
    assert_eq!(archs, ["sm_80", "sm_86", "sm_120"]);
    assert!(ptx.iter().all(|ptx| ptx.bytes.trim_ascii_end().ends_with(b"}")));
    let figures = cubins.iter().map(|cubin| {
        let measured = &cubin.kernels[0].measured;
        (&cubin.arch[..], measured.registers, measured.shared_bytes.unwrap(), measured.barriers)
    });
    assert_eq!(
        Vec::from_iter(figures),
        [("sm_80", 14, 4096, Some(1)), ("sm_86", 14, 4096, Some(1)), ("sm_90a", 16, 4096, Some(1))]
    );
    for mode in ["default", "speed", "balance", "size", "concat"] {
        let found = read(&fixture(&format!("{mode}.fatbin"))).unwrap();
        assert_eq!(found, (ptx.clone(), cubins.clone()), "{mode}");
    }
}

#[test]
fn a_cubin_knows_its_architecture_and_its_limit() {
    let cubin = Cubin::parse(&fixture("saxpy.cubin")).unwrap();
    let measured = &cubin.kernels[0].measured;
    assert_eq!((&cubin.arch[..], measured.register_limit), ("sm_90a", Some(24)));
    assert_eq!((measured.stack_bytes, measured.spill_store_bytes), (Some(0), None));
}

#[test]
fn members_are_named() {
    let members = |bytes: &[u8]| -> Vec<_> {
        read(bytes).unwrap().0.into_iter().map(|ptx| (ptx.number, ptx.member.unwrap())).collect()
    };
    let archive = fixture("libkernels.a");
    assert_eq!(members(&archive), [(1, "saxpy.o".into()), (2, "transpose.o".into())]);
    assert_eq!(members(&zipped("lib/k.a", &archive))[1], (2, "lib/k.a/transpose.o".into()));
}

#[test]
fn every_truncation_is_an_error_and_no_damage_panics() {
    for name in ["concat.fatbin", "transpose.cubin", "saxpy.o"] {
        let whole = fixture(name);
        for length in (20..whole.len()).step_by(7) {
            let found = read(&whole[..length]);
            // A cubin ends with program headers, which hold nothing that is read.
            assert!(found.is_err() || found == read(&whole), "{name} cut to {length}");
        }
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[at] ^= 0xff;
            let _ = read(&damaged);
        }
    }
}

#[test]
fn sizes_and_nesting_are_capped() {
    const UNPACKED_SIZE: std::ops::Range<usize> = 72..80;
    let claiming = |size: u64| {
        let mut fatbin = fixture("size.fatbin");
        fatbin[UNPACKED_SIZE].copy_from_slice(&size.to_le_bytes());
        read(&fatbin).unwrap_err()
    };
    assert!(matches!(claiming(1 << 40), BinaryError::TooLarge { .. }));
    assert!(matches!(claiming(1 << 20), BinaryError::Corrupt { .. }));
    assert!(matches!(claiming(8), BinaryError::Corrupt { .. }));

    let nested = |depth| (0..depth).fold(fixture("saxpy.o"), |inner, _| zipped("a", &inner));
    assert_eq!(read(&nested(4)).unwrap().0.len(), 1);
    assert!(read(&nested(5)).unwrap_err().to_string().contains("nested more than 4 deep"));
}

#[test]
fn tritons_metadata_is_told_from_other_json() {
    assert_eq!(TritonMetadata::parse(r#"{"shared": 1}"#), Ok(None));
    assert!(TritonMetadata::parse(r#"{"num_warps": 4, "sha"#).is_err());
    let metadata = TritonMetadata::parse(r#"{"num_warps": 4, "shared": 64}"#).unwrap().unwrap();
    assert_eq!((metadata.threads(), metadata.shared_bytes()), (128, 64));
    let ttir = "tt.func public @k(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %n: i32) {
        %0 = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
        %1 = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>";
    assert_eq!(metadata.label(ttir), "128x32, warps 4; *f16:16, i32");
}

#[test]
fn sections_that_share_their_bytes_are_refused() {
    const HEADER_BYTES: usize = 64;
    for name in ["saxpy.o", "saxpy.cubin"] {
        let mut elf = fixture(name);
        let field = |at: usize| usize::from(u16::from_le_bytes([elf[at], elf[at + 1]]));
        let (start, count, names) = (field(40), field(60), field(62));
        // Every name runs on into one long one.
        let mut headers = elf[start..][..count * HEADER_BYTES].to_vec();
        let table = [elf.len() as u64, 100_001].map(u64::to_le_bytes).concat();
        headers[names * HEADER_BYTES + 24..][..16].copy_from_slice(&table);
        elf.extend([&[b'a'; 100_000][..], &[0]].concat());
        let start = elf.len() as u64;
        elf[40..48].copy_from_slice(&start.to_le_bytes());
        elf.extend(headers);
        assert!(read(&elf).unwrap_err().to_string().contains("overlap"), "{name}");
    }
}
