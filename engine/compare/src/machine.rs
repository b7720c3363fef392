//! Judging by machine code. [`for_compiler`] makes the module that `llc` is given, and [`Listing`] reads its assembly.
//!
//! Blocks are named by their position, which `llc` repeats in comments. So each machine block is weighted as the block
//! that it came from, and only its price comes from the machine.

use std::ops::Range;

use irmill_ir::{Bump, Func, GlobalId, Module};
use rustc_hash::FxHashMap;

use crate::extract::extract_all;
use crate::pace::WIDTH;

/// How often `llvm-mca` is to run each loop.
pub const ITERATIONS: u32 = 50;
/// A longer loop is priced by its number of instructions.
const LONGEST_LOOP: usize = 2000;

/// One function as machine code.
#[derive(Clone, Default)]
pub struct Compiled {
    pub bytes: u64,
    /// Without directives and comments.
    pub text: String,
    /// By the position of each block of the IR.
    pub cycles: Vec<f64>,
}

/// The module with just these functions defined. The one at position N is called `irmill.N`.
pub fn for_compiler(module: &Module, ids: &[GlobalId]) -> Module {
    let (mut part, mut arena) = (extract_all(module, ids, false), Bump::new());
    for (position, &id) in ids.iter().enumerate() {
        arena.reset();
        part.global_mut(id).name = part.strings.add(symbol(position).as_bytes());
        let mut func = Func::thaw(&mut part, id, &arena);
        for (number, block) in func.blocks().enumerate().collect::<Vec<_>>() {
            let name = func.module.strings.add(format!("block.{number}.").as_bytes());
            func.set_name(block.into(), name);
        }
        func.freeze();
    }
    part
}

pub fn symbol(position: usize) -> String {
    format!("irmill.{position}")
}

#[derive(Default)]
struct MachineBlock {
    /// The block of the IR. One that the code generator added has that of the one before.
    origin: usize,
    /// The header of its innermost loop.
    header: Option<String>,
    is_innermost_header: bool,
    instructions: Vec<String>,
}

#[derive(Default)]
pub struct Listing {
    blocks: Vec<MachineBlock>,
    /// By position: its blocks, and its text.
    functions: FxHashMap<usize, (Range<usize>, String)>,
}

impl Listing {
    pub fn read(assembly: &str) -> Self {
        let (mut listing, mut function, mut label) = (Self::default(), None, "");
        for line in assembly.lines() {
            let (code, comment) = line.split_once("# ").or(line.split_once("// ")).unwrap_or((line, ""));
            if let Some(position) =
                code.trim_end().strip_suffix(':').and_then(|name| name.strip_prefix("irmill.")?.parse().ok())
            {
                listing.functions.insert(position, (listing.blocks.len()..listing.blocks.len(), String::new()));
                function = Some(position);
            }
            function.take_if(|_| line.starts_with(".Lfunc_end"));
            let Some((blocks, text)) = function.and_then(|position| listing.functions.get_mut(&position)) else {
                continue;
            };
            if line.starts_with(".LBB") || code.is_empty() && comment.starts_with("%bb.") {
                let origin = if blocks.start == blocks.end { 0 } else { listing.blocks[blocks.end - 1].origin };
                listing.blocks.push(MachineBlock { origin, ..MachineBlock::default() });
                blocks.end += 1;
                label = code.trim_end().trim_start_matches(".L").trim_end_matches(':');
                *text += &if label.is_empty() {
                    String::new()
                } else {
                    format!("{}:\n", local_labels(code.trim_end().trim_end_matches(':')))
                };
            }
            let Some(block) = listing.blocks[blocks.clone()].last_mut() else { continue };
            if let Some((number, "")) =
                comment.split_once("%block.").and_then(|(_, rest)| rest.trim_end().split_once('.'))
            {
                block.origin = number.parse().unwrap_or(block.origin);
            }
            if comment.contains("Loop Header:") && comment.contains("=>") {
                (block.header, block.is_innermost_header) = (Some(label.to_owned()), comment.contains("Inner"));
            } else if let Some((_, rest)) = comment.split_once("in Loop: Header=") {
                block.header = rest.split(' ').next().map(str::to_owned);
            }
            if code.starts_with('\t') && !code.trim().is_empty() && !code.trim_start().starts_with(['.', '#']) {
                block.instructions.push(code.trim().replace('\t', " "));
                *text += &format!("  {}\n", local_labels(&code.trim().replace('\t', " ")));
            }
        }
        listing
    }

    /// The blocks of each innermost loop that makes no call.
    fn loops(&self) -> Vec<Vec<usize>> {
        let mut members = FxHashMap::<&str, Vec<usize>>::default();
        for (index, block) in self.blocks.iter().enumerate() {
            block.header.iter().for_each(|header| members.entry(header).or_default().push(index));
        }
        let headers = self.blocks.iter().filter(|block| block.is_innermost_header);
        let is_plain = |blocks: &Vec<usize>| {
            let mut instructions = blocks.iter().flat_map(|&block| &self.blocks[block].instructions);
            (1..=LONGEST_LOOP).contains(&instructions.clone().count())
                && !instructions.any(|line| line.starts_with("call") || line.starts_with("bl "))
        };
        headers.filter_map(|block| members.remove(block.header.as_deref()?)).filter(is_plain).collect()
    }

    /// What `llvm-mca` is given: a region for each loop. It is empty if there is none.
    pub fn regions(&self) -> String {
        let region = |blocks: &Vec<usize>| {
            let lines =
                blocks.iter().flat_map(|&block| &self.blocks[block].instructions).map(|line| format!("{line}\n"));
            format!("# LLVM-MCA-BEGIN\n{}# LLVM-MCA-END\n", String::from_iter(lines))
        };
        self.loops().iter().map(region).collect()
    }

    /// By position, without their bytes. `report` is what `llvm-mca` said of the regions.
    pub fn priced(&self, report: &str) -> Result<FxHashMap<usize, Compiled>, String> {
        let (loops, mut per_instruction) = (self.loops(), vec![WIDTH.recip(); self.blocks.len()]);
        let totals: Vec<f64> =
            report.lines().filter_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse().ok()).collect();
        if totals.len() != loops.len() {
            return Err(format!("llvm-mca reported on {} of {} loops", totals.len(), loops.len()));
        }
        for (blocks, total) in loops.iter().zip(totals) {
            let count: usize = blocks.iter().map(|&block| self.blocks[block].instructions.len()).sum();
            blocks.iter().for_each(|&block| per_instruction[block] = total / f64::from(ITERATIONS) / count as f64);
        }
        let compiled = |(&position, (blocks, text)): (&usize, &(Range<usize>, String))| {
            let mut cycles = Vec::new();
            for (block, price) in self.blocks[blocks.clone()].iter().zip(&per_instruction[blocks.clone()]) {
                cycles.resize(cycles.len().max(block.origin + 1), 0.0);
                cycles[block.origin] += price * block.instructions.len() as f64;
            }
            (position, Compiled { bytes: 0, text: text.clone(), cycles })
        };
        Ok(self.functions.iter().map(compiled).collect())
    }
}

/// Labels without the number of their function, which depends on what else was compiled.
fn local_labels(line: &str) -> String {
    let mut pieces = line.split(".L");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| {
        let kind = ["BB", "CPI", "JTI"].into_iter().find(|kind| piece.starts_with(kind));
        match kind.zip(piece.split_once('_')) {
            Some((kind, (_, rest))) => format!("{line}.L{kind}{rest}"),
            None => format!("{line}.L{piece}"),
        }
    })
}
