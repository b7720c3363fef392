//! Measures how many faults the checker finds: `mutants BEFORE.bc AFTER.bc [BEFORE.bc AFTER.bc]…`.
//!
//! It makes one small change to one instruction of AFTER at a time, and checks the function that holds it. Some changes
//! do not alter behaviour, so no checker can catch them all.

use std::error::Error;

use irmill_check::{Options, Verdict, check};
use irmill_ir::{Bump, Flags, Func, GlobalId, Head, Inst, Module, Opcode, printable};

/// Gives `None` if it does not apply to the instruction.
type Mutation = fn(&mut Func, Inst) -> Option<()>;

const MUTATIONS: [(&str, Mutation); 5] = [
    ("flip a predicate", flip),
    ("add a flag", add_flag),
    ("drop a store", drop_store),
    ("change a constant", change_constant),
    ("spoil a vector", spoil_vector),
];

/// Of each kind, in each module.
const MUTANTS: usize = 4;

fn flip(func: &mut Func, inst: Inst) -> Option<()> {
    let head = func.head(inst);
    head.op.is_compare().then(|| func.set_head(inst, Head::compare(head.predicate().inverse(), head.ty)))
}

fn add_flag(func: &mut Func, inst: Inst) -> Option<()> {
    let applies =
        matches!(func.op(inst), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) && func.flags(inst).is_empty();
    applies.then(|| func.set_flags(inst, Flags::NO_WRAP))
}

fn drop_store(func: &mut Func, inst: Inst) -> Option<()> {
    (func.op(inst) == Opcode::Store).then(|| func.erase(inst))
}

fn change_constant(func: &mut Func, inst: Inst) -> Option<()> {
    let &operand =
        func.operands(inst).get(1).filter(|_| func.op(inst).is_int_binary() || func.op(inst) == Opcode::ICmp)?;
    let changed = func.module.int(func.ty(operand), func.as_int(operand)?.signed() ^ 1);
    func.set_operand(inst, 1, changed);
    Some(())
}

/// Drops a store of a vector in a loop, or makes another operation of its arithmetic there.
fn spoil_vector(func: &mut Func, inst: Inst) -> Option<()> {
    let (head, block) = (func.head(inst), func.block_of(inst));
    let ty = func.access(inst).map_or(head.ty, |(_, ty)| ty);
    if !func.module.types.is_vector(ty) || !func.successors(block).any(|next| next == block) {
        return None;
    }
    let op = match head.op {
        Opcode::Add | Opcode::Mul | Opcode::Xor | Opcode::And | Opcode::Or => Opcode::Sub,
        Opcode::Sub => Opcode::Add,
        Opcode::FAdd | Opcode::FMul => Opcode::FSub,
        _ => return drop_store(func, inst),
    };
    func.set_head(inst, Head::new(op, head.ty));
    Some(())
}

/// The module with one mutation, at an instruction that is drawn evenly from those that it applies to.
fn mutant(module: &Module, mutation: Mutation, rng: &mut fastrand::Rng) -> Option<(Module, GlobalId)> {
    let (mut module, arena) = (module.clone(), Bump::new());
    let ids: Vec<_> = module.definitions().collect();
    let mut sites = Vec::new();
    for id in ids {
        let mut func = Func::thaw(&mut module, id, &arena);
        let insts: Vec<_> = func.all_insts().collect();
        sites.extend(insts.into_iter().filter(|&inst| mutation(&mut func, inst).is_some()).map(|inst| (id, inst)));
    }
    let (id, inst) = rng.choice(sites)?;
    let mut func = Func::thaw(&mut module, id, &arena);
    mutation(&mut func, inst)?;
    func.freeze();
    drop(func);
    Some((module, id))
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(1), [(0, 0); MUTATIONS.len()]);
    for [before, after] in paths.as_chunks().0 {
        let (before, after) =
            (irmill_bitcode::read(&std::fs::read(before)?)?, irmill_bitcode::read(&std::fs::read(after)?)?);
        for ((_, mutation), (caught, made)) in MUTATIONS.iter().zip(&mut counts) {
            for (mutant, id) in (0..MUTANTS).filter_map(|_| mutant(&after, *mutation, &mut rng)) {
                let function = Some(printable(mutant.strings.get(mutant.global(id).name)));
                let findings = check(&before, &mutant, &Options { function, ..Options::default() });
                *caught += findings.iter().filter(|finding| matches!(finding.verdict, Verdict::Refuted(_))).count();
                *made += 1;
            }
        }
    }
    for ((name, _), (caught, made)) in MUTATIONS.iter().zip(counts) {
        println!("{name:20}{caught:5} of {made:5} caught ({:.0}%)", 100.0 * caught as f64 / f64::from(made));
    }
    Ok(())
}
