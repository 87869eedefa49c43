use std::fmt::Write;

const HASHES: usize = 24;

/// A short sketch of a kernel's code, by which it is recognised under another name.
///
/// It is a MinHash (Broder, "On the resemblance and containment of documents", 1997) of the pairs of neighbouring
/// instructions, after one byte for the parameters. Baselines store it, so the hashes never change.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct CodeDigest(String);

impl CodeDigest {
    /// The number that stands for a word, such as an opcode.
    pub fn hash(word: impl IntoIterator<Item = u8>) -> u32 {
        word.into_iter()
            .fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    }

    /// From the hash of the parameters' sizes, and the distinct pairs of neighbouring instructions' hashes.
    pub fn new(parameters: u32, pairs: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut least = [u64::MAX; HASHES];
        for (first, second) in pairs {
            let mut state = u64::from(first) << 32 | u64::from(second);
            for least in &mut least {
                state = (state ^ state >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
                *least = state.min(*least);
            }
        }
        let bytes = [parameters as u8].into_iter().chain(least.map(|hash| (hash >> 24) as u8));
        Self(bytes.fold(String::new(), |mut text, byte| {
            let _ = write!(text, "{byte:02x}");
            text
        }))
    }

    /// An estimate of the share of their code that two kernels have in common, from 0 to 1.
    pub fn resemblance(&self, other: &Self) -> f64 {
        let same = self.bytes().zip(other.bytes()).skip(1).filter(|(a, b)| a == b).count();
        same as f64 / HASHES as f64
    }

    /// Whether their parameters probably have the same sizes.
    pub fn has_parameters_of(&self, other: &Self) -> bool {
        self.bytes().next().is_some_and(|own| Some(own) == other.bytes().next())
    }

    fn bytes(&self) -> impl Iterator<Item = &[u8]> {
        self.0.as_bytes().chunks(2)
    }
}
