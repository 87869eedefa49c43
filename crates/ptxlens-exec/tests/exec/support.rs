use ptxlens_exec::report::{Defect, Execution};
use ptxlens_exec::{Contents, Elements, Error, Launch, Memory, Module};

/// The words of `out`, which start as zeros, and of `in`.
pub const WORDS: usize = 4096;

/// `%t` is the thread, `%b` the block and `%g` the thread in the grid. `%o` and `%i` are the addresses of its words of
/// `out` and `in`, and `%s` that of its word of `tile`. A thread that reaches the end stores `%v`, which starts as 0.
pub fn module(items: &str, body: &str) -> String {
    format!(
        ".version 8.8
        .target sm_90a
        .address_size 64
        {items}
        .entry k(.param .u64 in, .param .u64 out, .param .u64 empty) {{
            .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %t, %b, %g, %s, %v, %r<40>; .reg .b64 %in, %out, %empty, %i, %o, %rd<8>;
            .shared .align 1024 .b32 tile[2048];
            .shared .align 8 .b64 bar[2];
            ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u64 %empty, [empty];
            mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %g, %ntid.x; mad.lo.u32 %g, %g, %b, %t;
            mad.wide.u32 %i, %g, 4, %in; mad.wide.u32 %o, %g, 4, %out;
            mov.u32 %s, tile; mad.lo.u32 %s, %t, 4, %s; mov.u32 %v, 0;
            {body}
            st.global.u32 [%o], %v;
        }}"
    )
}

#[derive(Clone)]
pub struct Case {
    pub text: String,
    pub blocks: u32,
    pub threads: u32,
    /// By default each word is its index.
    pub input: Vec<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub out: Vec<u32>,
    pub execution: Execution,
    pub printed: String,
}

pub fn case(blocks: u32, threads: u32, body: &str) -> Case {
    Case { text: module("", body), blocks, threads, input: (0..WORDS as u32).collect() }
}

impl Case {
    pub fn try_with(&self, change: impl FnOnce(&mut Launch<'_>)) -> Result<Ran, Error> {
        self.try_prepared(|_, _| {}, change)
    }

    /// `prepare` is given the addresses of the three buffers.
    pub fn try_prepared(
        &self,
        prepare: impl FnOnce(&mut Memory<'_>, [u64; 3]),
        change: impl FnOnce(&mut Launch<'_>),
    ) -> Result<Ran, Error> {
        let (mut memory, size) = (Memory::with_limit(1 << 24), 4 * WORDS as u64);
        let kernel = Module::load(&self.text, &mut memory)?.kernel("k")?;
        let input =
            Contents::Owned(self.input.iter().flat_map(|word| word.to_le_bytes()).collect());
        let buffers = [
            ("`in`", input),
            ("`out`", Contents::Zeros(size)),
            ("`empty`", Contents::Undefined(size)),
        ];
        let addresses = buffers.map(|(name, contents)| {
            memory.allocate(Elements::new(name, Some(4)), contents).unwrap()
        });
        prepare(&mut memory, addresses);
        let arguments = addresses.map(u64::to_le_bytes);
        let mut launch = Launch::new(
            self.blocks.to_string().parse().unwrap(),
            self.threads.to_string().parse().unwrap(),
            arguments.as_flattened(),
        );
        launch.budget = 2_000_000;
        change(&mut launch);
        let outcome = kernel.launch(&mut memory, &launch)?;
        let out = memory
            .read(addresses[1], size)?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect();
        Ok(Ran { out, execution: outcome.execution, printed: outcome.output })
    }

    pub fn run(&self) -> Ran {
        self.try_with(|_| {}).unwrap()
    }

    /// Asserts that there is no defect, and that each thread stores what `expected` says.
    #[track_caller]
    pub fn gives(&self, expected: impl Fn(u32) -> u32) {
        self.run().has(self.blocks * self.threads, expected);
    }

    #[track_caller]
    pub fn is_clean(&self) {
        assert_eq!(self.run().execution.defects, []);
    }

    /// Asserts that the first defect is of this rule, and says this.
    #[track_caller]
    pub fn finds(&self, rule: &str, words: &str) -> Defect {
        self.run().first_defect(rule, words)
    }
}

impl Ran {
    #[track_caller]
    pub fn has(&self, words: u32, expected: impl Fn(u32) -> u32) {
        assert_eq!(self.execution.defects, []);
        assert_eq!(self.out[..words as usize], Vec::from_iter((0..words).map(expected)));
    }

    #[track_caller]
    pub fn first_defect(&self, rule: &str, words: &str) -> Defect {
        let defect = self.execution.defects.first().expect("a defect").clone();
        assert!(
            defect.kind.name() == rule && defect.description.contains(words),
            "{:#?}",
            self.execution.defects
        );
        defect
    }
}
